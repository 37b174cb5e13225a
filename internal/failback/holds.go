// Package failback decides which recovered sites the site that took over keeps out.
package failback

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"portolan.dev/portolan/api/v1beta1"
	"portolan.dev/portolan/internal/dnsname"
	"portolan.dev/portolan/internal/geotag"
	"portolan.dev/portolan/internal/mirror"
	"portolan.dev/portolan/internal/steering"
)

// Input is what one site knows about one host.
type Input struct {
	Self geotag.Tag
	Host dnsname.Name
	// Facts has this site's fresh facts, with the holds of Previous.
	Facts []steering.Facts
	// Previous is the stored status of the Gslb.
	Previous v1beta1.GslbStatus
	Now      time.Time
	// NewID names a new hold; see the function of that name.
	NewID func() string
}

// NewID returns an id that no old release can name.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Next returns this site's holds for the host, and how long until one of them runs out (0 for never).
// Where they differ from those in Facts, steer again with the new ones.
func Next(in Input) (holds []v1beta1.Hold, expiry time.Duration) {
	decision, _ := steering.Decide(in.Facts)
	policy := decision.Policy
	if !policy.HoldsBack() {
		return nil, 0
	}
	self, _ := decision.Site(in.Self)
	tookOver := self.Serving && self.Own == steering.Healthy
	for _, other := range decision.Sites {
		if policy.Rank(other.Site) >= policy.Rank(in.Self) {
			continue
		}
		hold, held := in.existing(other.Site)
		if !held {
			if !tookOver || !in.needsHold(other) {
				continue
			}
			hold = v1beta1.Hold{ID: in.NewID(), Host: string(in.Host), GeoTag: string(other.Site), Since: metav1.NewTime(in.Now.Truncate(time.Second))}
		}
		if other.Own != steering.Healthy {
			hold.HealthySince = nil
		} else if hold.HealthySince == nil {
			// Status keeps whole seconds. Rounding up never lets a site back early.
			hold.HealthySince = new(metav1.NewTime(in.Now.Add(time.Second - 1).Truncate(time.Second)))
		}
		if hold.HealthySince != nil && !policy.ManualFailback {
			left := hold.HealthySince.Add(policy.FailbackDelay).Sub(in.Now)
			if left <= 0 {
				continue
			}
			if expiry == 0 || left < expiry {
				expiry = left
			}
		}
		holds = append(holds, hold)
	}
	return holds, expiry
}

func (in Input) existing(site geotag.Tag) (v1beta1.Hold, bool) {
	for _, hold := range in.Previous.Holds {
		if hold.Host == string(in.Host) && hold.GeoTag == string(site) && !steering.Released(hold.ID, in.Facts) {
			return hold, true
		}
	}
	return v1beta1.Hold{}, false
}

func (in Input) needsHold(site steering.Verdict) bool {
	// A polled site does not read our report, so it would go on answering with itself.
	if slices.ContainsFunc(in.Facts, func(facts steering.Facts) bool { return facts.Site == site.Site && facts.Polled != nil }) {
		return false
	}
	if site.Own != steering.Healthy {
		return mirror.HasServed(mirror.Find(in.Previous, in.Host), site.Site)
	}
	// The holds of a silent site lapse once it is lost, so its successor takes them on.
	return len(site.HoldIDs) > 0 && !in.heardHolder(site.HoldIDs)
}

func (in Input) heardHolder(ids []string) bool {
	for _, facts := range in.Facts {
		if facts.Host == nil || facts.Contact != steering.ContactHeard {
			continue
		}
		for _, hold := range facts.Host.Holds {
			if slices.Contains(ids, hold.ID) {
				return true
			}
		}
	}
	return false
}
