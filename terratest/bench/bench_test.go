package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These test the arithmetic behind the figures. They start no lab and time nothing.

func TestStatistics(t *testing.T) {
	var hundred []float64
	for i := range 100 {
		hundred = append(hundred, float64(100-i))
	}
	assert.Equal(t, 50.5, median(hundred))
	assert.Equal(t, 99.0, percentile99(hundred))
	assert.Equal(t, 7.0, percentile99([]float64{7, 3}))
	assert.Equal(t, 2.0, medianRatio([]float64{2, 40, 9}, []float64{1, 20, 1}))

	early, late := trend([]float64{1, 1, 4, 6, 7, 7, 9, 11})
	assert.Equal(t, []float64{5, 10}, []float64{early, late})
}

func TestOnlyRepliesOfOneRcodeCount(t *testing.T) {
	summary := func(codes string) string { return "Statistics:\n\n  Response codes:       " + codes + "\n" }
	replies, err := countReplies(summary("NOERROR 1200 (100.00%)"), "NOERROR")
	require.NoError(t, err)
	assert.Equal(t, 1200.0, replies)
	for _, codes := range []string{"", "REFUSED 1200 (100.00%)", "NOERROR 999999 (100.00%), SERVFAIL 1 (0.00%)"} {
		_, err := countReplies(summary(codes), "NOERROR")
		assert.Error(t, err, codes)
	}
}

func TestBothAnswersAreRightOnlyDuringAChange(t *testing.T) {
	assert.Equal(t, []bool{true}, readiness(4, 4))
	assert.Equal(t, []bool{false}, readiness(2, 2))
	assert.Len(t, readiness(1, 1), 2)
	assert.Len(t, readiness(0, 2), 2)
}

func TestTable(t *testing.T) {
	r := results{systems: []string{portolanName, k8gbName}}
	r.add(1, "late", "≤ 2×", portolanName, cell{"3×", false})
	r.add(0, "early", "≤ 2×", portolanName, cell{"1×", true})
	r.add(0, "early", "≤ 2×", k8gbName, cell{"9×", false})
	assert.Equal(t, `| Measure | Target | Portolan | k8gb |
|---|---|---|---|
| early | ≤ 2× | 1×, met | 9× |
| late | ≤ 2× | 3×, **missed** | not measured |
`, r.markdown())
}

func TestPlotOfOnePoint(t *testing.T) {
	svg := plot([]series{{portolanName, []point{{1000, 10}}}})
	require.NoError(t, xml.Unmarshal([]byte(svg), new(struct{})))
	assert.Contains(t, svg, `<circle cx="295.0" cy="310.0"`)
	assert.Contains(t, svg, ">1,000<")
}
