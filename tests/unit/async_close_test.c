/* Closing in the background, with a socket whose close() blocks as that of a link can. */
#include "unit.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "uprobe/async_close.h"

static void count_diagnostic(void *count, const struct diagnostic *diagnostic)
{
	(void)diagnostic;
	++*(int *)count;
}

/* It has data that nobody reads, and SO_LINGER makes close() wait for that. */
static int lingering_socket(int listener, int seconds)
{
	static const char data[65536];
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	int sender = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(listener, 1), 0);
	assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
	assert_int_equal(connect(sender, (struct sockaddr *)&address, size), 0);
	assert_int_equal(setsockopt(sender, SOL_SOCKET, SO_LINGER, &(struct linger){1, seconds}, sizeof(struct linger)), 0);
	while (send(sender, data, sizeof(data), MSG_DONTWAIT) > 0)
		continue;
	return sender;
}

static void a_slow_link_is_awaited_in_silence(void **state)
{
	int count = 0, listener = socket(AF_INET, SOCK_STREAM, 0);
	struct diagnostics diagnostics = {.report = count_diagnostic, .context = &count};
	struct async_close *closer = async_close_new(&diagnostics);
	struct links links = {0};

	(void)state;
	vector_push(&links.descriptors, lingering_socket(listener, 3));
	async_close_add(closer, &links);
	async_close_wait(closer);
	assert_true(async_close_is_idle(closer));
	assert_int_equal(count, 0);
	async_close_free(closer);
	close(listener);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_link_is_awaited_in_silence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
