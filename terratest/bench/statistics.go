package main

import "slices"

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// percentile99 is by nearest rank, so it is always a value that was measured.
func percentile99(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*99+99)/100-1]
}

// medianRatio divides the values of each run before it takes the median, which cancels what slowed a whole run.
func medianRatio(values, references []float64) float64 {
	ratios := make([]float64, len(values))
	for i := range values {
		ratios[i] = values[i] / references[i]
	}
	return median(ratios)
}
