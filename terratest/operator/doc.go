// Package operator tests what an operator uses, against the lab: the CLI, the metrics, the alerts and the status page.
package operator
