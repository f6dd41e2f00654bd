/* Commands that only start another program, so that a description needs no -Z to wait for that one's probes. */
provider dtrace {
	launcher "sh", "ash", "dash", "bash", "ksh", "zsh", "busybox", "env", "nice", "ionice", "nohup", "chrt", "chroot",
	    "setsid", "stdbuf", "taskset", "numactl", "prlimit", "setarch", "setpriv", "nsenter", "unshare", "timeout",
	    "runuser", "time", "xargs", "ld.so", "ld-linux*.so*", "ld-musl-*.so*";
};
