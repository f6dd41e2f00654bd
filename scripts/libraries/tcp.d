/* TCP connections. One belongs to the thread that connected, listened or accepted. */

enum {
	TCP_STATE_ESTABLISHED = 1, TCP_STATE_SYN_SENT, TCP_STATE_SYN_RECEIVED, TCP_STATE_FIN_WAIT_1, TCP_STATE_FIN_WAIT_2,
	TCP_STATE_TIME_WAIT, TCP_STATE_CLOSED, TCP_STATE_CLOSE_WAIT, TCP_STATE_LAST_ACK, TCP_STATE_LISTEN, TCP_STATE_CLOSING
};

inline string tcp_state_string[int state] =
    state == 1 ? "state-established" : state == 2 ? "state-syn-sent" : state == 3 ? "state-syn-received" :
    state == 4 ? "state-fin-wait-1" : state == 5 ? "state-fin-wait-2" : state == 6 ? "state-time-wait" :
    state == 7 ? "state-closed" : state == 8 ? "state-close-wait" : state == 9 ? "state-last-ack" :
    state == 10 ? "state-listen" : state == 11 ? "state-closing" : "<unknown>";

typedef struct pktinfo {
	uintptr_t pkt_addr;
} pktinfo_t;

typedef struct csinfo {
	uintptr_t cs_addr;
	uint64_t cs_cid;
	pid_t cs_pid;
	int cs_zoneid;
} csinfo_t;

typedef struct ipinfo {
	uint8_t ip_ver;
	uint32_t ip_plength;
	string ip_saddr, ip_daddr;
} ipinfo_t;

typedef struct tcpsinfo {
	uintptr_t tcps_addr;
	int tcps_local;
	uint16_t tcps_lport, tcps_rport;
	string tcps_laddr, tcps_raddr;
	int tcps_state;
	uint32_t tcps_suna, tcps_snxt, tcps_rnxt, tcps_swnd, tcps_rwnd, tcps_cwnd, tcps_mss, tcps_srtt, tcps_retransmit;
} tcpsinfo_t;

typedef struct tcpinfo {
	uint16_t tcp_sport, tcp_dport;
	uint8_t tcp_offset;
} tcpinfo_t;

typedef struct tcplsinfo {
	int tcps_state;
} tcplsinfo_t;

inline struct vmlinux`sock *__socket_in[struct vmlinux`file *f] =
    f && (f->f_inode->i_mode & 0170000) == 0140000 ? ((struct vmlinux`socket *)f->private_data)->sk : NULL;
inline struct vmlinux`sock *__socket[int descriptor] = __socket_in[(struct vmlinux`file *)__file(descriptor)];
inline int __is_tcp[struct vmlinux`sock *s] = s && s->sk_protocol == IPPROTO_TCP && s->sk_type == SOCK_STREAM &&
    (s->__sk_common.skc_family == AF_INET || s->__sk_common.skc_family == AF_INET6);
inline int __is_v4[struct vmlinux`sock *s] = s->__sk_common.skc_family == AF_INET;
inline string __local_address[struct vmlinux`sock *s] = __is_v4[s] ? inet_ntoa(&s->__sk_common.skc_rcv_saddr) :
    firstof(inet_ntoa6(&s->__sk_common.skc_v6_rcv_saddr), "<unknown>");
inline string __remote_address[struct vmlinux`sock *s] = __is_v4[s] ? inet_ntoa(&s->__sk_common.skc_daddr) :
    firstof(inet_ntoa6(&s->__sk_common.skc_v6_daddr), "<unknown>");
inline uint16_t __local_port[struct vmlinux`sock *s] = ntohs(((struct vmlinux`inet_sock *)s)->inet_sport);
inline uint16_t __remote_port[struct vmlinux`sock *s] = ntohs(s->__sk_common.skc_dport);
inline struct vmlinux`tcp_sock *__tcp[struct vmlinux`sock *s] = (struct vmlinux`tcp_sock *)s;

/* These read the probes' other arguments too: the bytes, whether they come in, and the new state. */
translator pktinfo_t < struct vmlinux`sock *s > {
	pkt_addr = 0;
};

translator csinfo_t < struct vmlinux`sock *s > {
	cs_addr = (uintptr_t)s;
	cs_cid = (uint64_t)s;
	cs_pid = pid;
	cs_zoneid = 0;
};

translator ipinfo_t < struct vmlinux`sock *s > {
	ip_ver = __is_v4[s] ? 4 : 6;
	ip_plength = arg1;
	ip_saddr = arg2 ? __remote_address[s] : __local_address[s];
	ip_daddr = arg2 ? __local_address[s] : __remote_address[s];
};

translator tcpsinfo_t < struct vmlinux`sock *s > {
	tcps_addr = (uintptr_t)s;
	tcps_local = __local_address[s] == __remote_address[s];
	tcps_lport = __local_port[s];
	tcps_rport = __remote_port[s];
	tcps_laddr = __local_address[s];
	tcps_raddr = __remote_address[s];
	tcps_state = arg3 ? arg3 : s->__sk_common.skc_state;
	tcps_suna = __tcp[s]->snd_una;
	tcps_snxt = __tcp[s]->snd_nxt;
	tcps_rnxt = __tcp[s]->rcv_nxt;
	tcps_swnd = __tcp[s]->snd_wnd;
	tcps_rwnd = __tcp[s]->rcv_wnd;
	tcps_cwnd = __tcp[s]->snd_cwnd * __tcp[s]->mss_cache;
	tcps_mss = __tcp[s]->mss_cache;
	tcps_srtt = __tcp[s]->srtt_us >> 3;
	tcps_retransmit = __tcp[s]->total_retrans;
};

translator tcpinfo_t < struct vmlinux`sock *s > {
	tcp_sport = arg2 ? __remote_port[s] : __local_port[s];
	tcp_dport = arg2 ? __local_port[s] : __remote_port[s];
	tcp_offset = 0;
};

translator tcplsinfo_t < int state > {
	tcps_state = state;
};

inline int __opens[int state] = state == TCP_STATE_SYN_SENT || state == TCP_STATE_LISTEN;

/* The kernel sets a new connection up before it is known who will accept it. */
inline uint64_t __owner[struct vmlinux`sock *s, int state] =
    __opens[state] ? (uint64_t)curthread : state == TCP_STATE_SYN_RECEIVED ? 0 : __initiator(s);

provider tcp {
	track tracepoint "sock/inet_sock_set_state"(struct vmlinux`sock *skaddr, int, int newstate)
	    does (__opens[newstate] || newstate == TCP_STATE_SYN_RECEIVED ? __initiate(skaddr, __owner[skaddr, newstate]) : 0);
	track return "accept accept4"(int result)
	    does (result >= 0 && __is_tcp[__socket[result]] ? __initiate(__socket[result], curthread) : 0);

	probe state__change(struct vmlinux`sock *s, long bytes, int is_inbound, int state, int previous)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s, tcplsinfo_t *previous)
	    on tracepoint "sock/inet_sock_set_state"(struct vmlinux`sock *skaddr, int oldstate, int newstate)
	    about (__owner[skaddr, newstate]) when (__is_tcp[skaddr] && oldstate != newstate)
	    gives (skaddr, 0, 0, newstate, oldstate);

	probe connect__request(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on tracepoint "sock/inet_sock_set_state"(struct vmlinux`sock *skaddr, int, int newstate)
	    when (newstate == TCP_STATE_SYN_SENT && __is_tcp[skaddr]) gives (skaddr, 0, 0, newstate);

	probe connect__established(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on tracepoint "sock/inet_sock_set_state"(struct vmlinux`sock *skaddr, int oldstate, int newstate)
	    about (__initiator(skaddr))
	    when (oldstate == TCP_STATE_SYN_SENT && newstate == TCP_STATE_ESTABLISHED && __is_tcp[skaddr])
	    gives (skaddr, 0, 1, newstate);

	probe connect__refused(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on tracepoint "sock/inet_sock_set_state"(struct vmlinux`sock *skaddr, int oldstate, int newstate)
	    about (__initiator(skaddr))
	    when (oldstate == TCP_STATE_SYN_SENT && newstate == TCP_STATE_CLOSED && skaddr->sk_err == ECONNREFUSED &&
	        __is_tcp[skaddr])
	    gives (skaddr, 0, 1, newstate);

	probe accept__established(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on return "accept accept4"(int result)
	    when (result >= 0 && __is_tcp[__socket[result]]) gives (__socket[result], 0, 1, 0);

	probe send(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on return "write writev pwritev2 sendto sendmsg sendfile"(long result, int descriptor)
	    when (result > 0 && __is_tcp[__socket[descriptor]]) gives (__socket[descriptor], result, 0, 0);

	/* 2 is MSG_PEEK. */
	probe receive(struct vmlinux`sock *s, long bytes, int is_inbound, int state)
	    : (pktinfo_t *s, csinfo_t *s, ipinfo_t *s, tcpsinfo_t *s, tcpinfo_t *s)
	    on return "read readv preadv2"(long result, int descriptor)
	    when (result > 0 && __is_tcp[__socket[descriptor]]) gives (__socket[descriptor], result, 1, 0)
	    on return "recvfrom"(long result, int descriptor, void *, size_t, int flags)
	    when (result > 0 && !(flags & 2) && __is_tcp[__socket[descriptor]]) gives (__socket[descriptor], result, 1, 0)
	    on return "recvmsg"(long result, int descriptor, void *, int flags)
	    when (result > 0 && !(flags & 2) && __is_tcp[__socket[descriptor]]) gives (__socket[descriptor], result, 1, 0);
};
