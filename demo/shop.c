/* A toy HTTP server with probes: a listener reads each request, and a pool of workers answers.
 *
 *   shop        serves on a free port of 127.0.0.1, which it prints
 *   shop COUNT  sends itself that many requests, and exits */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shop.h"

enum {
	WORKERS = 3,
	CLIENTS = 4,
};

struct reply {
	int status;
	uint32_t bytes;
};

struct request {
	uint64_t id;
	int connection;
	char path[64];
};

static struct sockaddr_in address = {.sin_family = AF_INET};
static int listener;
static int queue[2]; /* a pipe of whole requests */
static long requests_to_send;

static int handle(const struct request *request)
{
	static unsigned searches;

	if (!strcmp(request->path, "/search")) {
		if (__atomic_fetch_add(&searches, 1, __ATOMIC_RELAXED) % 3 == 0) {
			SHOP_CACHE_MISS(request->id, "price-list");
			usleep(9000);
		}
		return 200;
	}
	return !strcmp(request->path, "/") || !strcmp(request->path, "/cart") ? 200 : 404;
}

static void *work(void *unused)
{
	static int workers;
	int worker = __atomic_add_fetch(&workers, 1, __ATOMIC_RELAXED);
	struct request request;

	while (read(queue[0], &request, sizeof(request)) == sizeof(request)) {
		char response[64];

		SHOP_REQUEST_WORK(request.id, worker);
		int status = handle(&request);
		int size = snprintf(response, sizeof(response), "HTTP/1.0 %d \r\n\r\n%d\n", status, status);

		send(request.connection, response, (size_t)size, MSG_NOSIGNAL);
		if (SHOP_REQUEST_DONE_ENABLED()) {
			struct reply reply = {status, (uint32_t)size};

			SHOP_REQUEST_DONE(request.id, &reply);
		}
		close(request.connection);
	}
	return unused;
}

static void *listen_for_requests(void *unused)
{
	struct request request = {0};

	while ((request.connection = accept(listener, NULL, NULL)) >= 0) {
		char text[1024] = "";

		if (read(request.connection, text, sizeof(text) - 1) <= 0 || sscanf(text, "GET %63s", request.path) != 1) {
			close(request.connection);
			continue;
		}
		request.id++;
		SHOP_REQUEST_START(request.id, request.path);
		if (write(queue[1], &request, sizeof(request)) < 0)
			err(1, "cannot queue a request");
	}
	return unused;
}

static void *send_requests(void *unused)
{
	static const char *const paths[] = {"/", "/search", "/",       "/cart", "/search",
	                                    "/", "/cart",   "/search", "/",     "/admin"};
	long number;

	while ((number = __atomic_sub_fetch(&requests_to_send, 1, __ATOMIC_RELAXED)) >= 0) {
		int connection = socket(AF_INET, SOCK_STREAM, 0);
		char response[64];

		if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof(address)))
			err(1, "cannot connect");
		dprintf(connection, "GET %s HTTP/1.0\r\n\r\n", paths[(size_t)number % (sizeof(paths) / sizeof(*paths))]);
		while (read(connection, response, sizeof(response)) > 0)
			continue;
		close(connection);
	}
	return unused;
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static void open_shop(void)
{
	socklen_t size = sizeof(address);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size) || pipe(queue))
		err(1, "cannot listen on 127.0.0.1");
	for (int i = 0; i < WORKERS; i++)
		start(work);
}

int main(int argc, char **argv)
{
	pthread_t clients[CLIENTS];

	open_shop();
	if (argc < 2) {
		printf("pid %d serves http://127.0.0.1:%d/search\n", getpid(), ntohs(address.sin_port));
		fflush(stdout);
		listen_for_requests(NULL);
		err(1, "cannot accept a connection");
	}
	requests_to_send = strtol(argv[1], NULL, 10);
	start(listen_for_requests);
	for (int i = 0; i < CLIENTS; i++)
		clients[i] = start(send_requests);
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i], NULL);
	return 0;
}
