// Package powerloss lets tests see what a power failure could leave of the files
// that a program writes. It works on Linux for amd64 and arm64.
//
// The program runs under ptrace, unchanged. The model of the disk is the weakest
// that POSIX allows: a file's contents are durable as of its last fsync or
// fdatasync, and its name as of the directory's. Of later writes, any sectors
// may have reached the disk, some of them torn (compare Pillai et al., "All File
// Systems Are Not Created Equal", OSDI 2014).
package powerloss
