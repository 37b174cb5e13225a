//go:build !linux

package process

import "syscall"

// dieWithParent has nothing to offer here. The lab needs Linux; this lets `portolan-lab watch` build elsewhere.
func dieWithParent() *syscall.SysProcAttr { return nil }
