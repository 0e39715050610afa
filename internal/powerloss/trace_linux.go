//go:build amd64 || arm64

package powerloss

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is the start of the kernel's struct ptrace_syscall_info.
type call struct {
	op     uint8
	_      [23]byte
	number uint64
	first  uint64 // argument
}

// trace runs a program to its end, and calls before whenever one of its threads begins a system call.
func trace(program *exec.Cmd, before func(thread int, c call)) error {
	runtime.LockOSThread() // only the thread that starts the program may trace it
	defer runtime.UnlockOSThread()
	program.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := program.Start(); err != nil {
		return err
	}
	defer func() { _ = program.Process.Kill(); _ = program.Process.Release() }()
	pid := program.Process.Pid
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		switch {
		case err == unix.EINTR:
			continue
		case err != nil:
			return err
		case !status.Stopped() && thread != pid:
			continue
		case !status.Stopped() && status.ExitStatus() != 0:
			return fmt.Errorf("the traced program ended with the status %#x", status)
		case !status.Stopped():
			return nil
		}
		// A request fails if the thread has been killed meanwhile, as all are at the program's end.
		var signal syscall.Signal
		switch status.StopSignal() {
		case unix.SIGTRAP | 0x80:
			var c call
			_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO,
				uintptr(thread), unsafe.Sizeof(c), uintptr(unsafe.Pointer(&c)), 0, 0)
			if errno == 0 && c.op == unix.PTRACE_SYSCALL_INFO_ENTRY {
				before(thread, c)
			}
		case unix.SIGTRAP, unix.SIGSTOP: // the start of the program, or of a thread
			_ = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL)
		default:
			signal = status.StopSignal()
		}
		_ = unix.PtraceSyscall(thread, int(signal))
	}
}
