package peer

import (
	"log/slog"
	"time"

	"portolan.dev/portolan/internal/fleet"
	"portolan.dev/portolan/internal/peer/ledger"
	"portolan.dev/portolan/internal/peer/wire"
	"portolan.dev/portolan/internal/report"
)

// ownReport keeps this site's report on one zone ready to be sent.
type ownReport struct {
	log     *slog.Logger
	ledger  *ledger.Ledger
	entries map[report.Key]*ownEntry
	// pass numbers the calls of update, to find the entries that the latest did not see.
	pass uint64
}

type ownEntry struct {
	*report.Entry
	pass uint64
}

func newOwnReport(log *slog.Logger) *ownReport {
	return &ownReport{log: log, ledger: ledger.New(), entries: map[report.Key]*ownEntry{}}
}

// update compares with the whole report, because only that comes in one piece with its progress.
// Only what changed is encoded. local gives the versions of deletions.
func (o *ownReport) update(now time.Time, current fleet.Report, local map[report.Key]*report.Entry) {
	o.pass++
	var changed []wire.Entry
	for _, entry := range current.Entries {
		held := o.entries[entry.Key]
		if held == nil {
			held = &ownEntry{}
			o.entries[entry.Key] = held
		}
		if held.pass = o.pass; held.Entry == entry {
			continue
		}
		held.Entry = entry
		encoded, err := wire.Encode(entry)
		if err != nil {
			o.log.Error("Leaving an object out of the report", "kind", entry.Key.Kind, "namespace", entry.Namespace, "name", entry.Name, "error", err)
			encoded.Facts = nil
		}
		changed = append(changed, encoded)
	}
	for key, held := range o.entries {
		if held.pass == o.pass {
			continue
		}
		delete(o.entries, key)
		tombstone := wire.Entry{Kind: string(key.Kind), UID: key.UID, Version: current.Progress[key.Kind]}
		if deletion := local[key]; deletion != nil {
			tombstone.Version = max(tombstone.Version, deletion.Version)
		}
		changed = append(changed, tombstone)
	}
	through := make(map[string]uint64, len(current.Progress))
	for kind, version := range current.Progress {
		through[string(kind)] = version
	}
	o.ledger.Record(now, changed, through, current.Stale)
}
