// Package tests holds the tests that run Portolan in the lab.
package tests
