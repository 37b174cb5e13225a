package process

import "syscall"

// dieWithParent also gives the child its own process group, so that Ctrl-C reaches the lab alone.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
