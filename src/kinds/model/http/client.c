#include "kinds/model/http/client.h"

#include "base/text.h"
#include "base/units.h"

#include <netinet/in.h>
#include <strings.h>

enum { LOOK_MS = 20, FIRST_REPLY_SECONDS = 10, HEADERS_MAX_BYTES = 1 << 18 };

struct bytes reply_header(const struct reply *reply, const char *name) {
    struct bytes rest = buffer_view(&reply->headers), line;
    size_t size = strlen(name);
    while (bytes_next_line(&rest, &line))
        if (line.size > size && line.data[size] == ':' && strncasecmp(line.data, name, size) == 0)
            return bytes_trim(bytes_after(line, ":"));
    return (struct bytes){0};
}

/* Whatever the URL is read as, no other address gets a socket. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer) {
    struct connection *connection = context;
    const struct sockaddr_in *four = (const void *)&peer->addr;
    const struct sockaddr_in6 *six = (const void *)&peer->addr;
    in_port_t port = htons(connection->listener->port);
    bool is_ours = peer->family == AF_INET
                       ? four->sin_port == port && four->sin_addr.s_addr == htonl(INADDR_LOOPBACK)
                       : peer->family == AF_INET6 && six->sin6_port == port &&
                             IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
    (void)purpose;
    return connection->socket =
               is_ours ? socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol)
                       : CURL_SOCKET_BAD;
}

/* libcurl would send it again if a kept connection closes, though the server may have acted on it.
 */
static int send_once(void *context, char *peer, char *own, int peer_port, int own_port) {
    (void)peer, (void)own, (void)peer_port, (void)own_port;
    struct reply *reply = &((struct connection *)context)->reply;
    bool again = reply->was_sent;
    reply->was_sent = true;
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* A server that writes its headers and its body apart would wait 40 ms for the acknowledgement. */
static size_t take_header(char *data, size_t one, size_t size, void *context) {
    struct connection *connection = context;
    (void)one;
    if (!bytes_trim((struct bytes){data, size}).size)
        socket_acknowledge(connection->socket);
    buffer_add(&connection->reply.headers, (struct bytes){data, size});
    return connection->reply.headers.size > HEADERS_MAX_BYTES ? 0 : size;
}

static size_t take_body(char *data, size_t one, size_t size, void *context) {
    struct buffer *body = &((struct connection *)context)->reply.body;
    (void)one;
    buffer_add(body, (struct bytes){data, size});
    return body->size > REPLY_MAX_BYTES ? 0 : size;
}

void client_connect(struct client *client, size_t index, const struct listener *listener) {
    struct connection *connection = &client->connections[index];
    client->multi = client->multi ? client->multi : curl_multi_init();
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)MAX_SIDES + 1);
    curl_easy_cleanup(connection->easy);
    CURL *easy = connection->easy = curl_easy_init();
    connection->listener = listener;
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "fuzzgate");
    curl_easy_setopt(easy, CURLOPT_COOKIEFILE, "");
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, connection);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, send_once);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, connection);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, connection);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, connection);
}

void client_forget_cookies(struct client *client) {
    for (size_t i = 0; i < MAX_SIDES; i++)
        if (client->connections[i].easy)
            curl_easy_setopt(client->connections[i].easy, CURLOPT_COOKIELIST, "ALL");
}

static void begin(struct client *client, struct connection *connection) {
    const struct request *request = connection->request;
    CURL *easy = connection->easy;
    SCOPED(buffer) url = {0};
    buffer_printf(&url, "http://%s:%d%s", connection->listener->ipv6 ? "[::1]" : "127.0.0.1",
                  connection->listener->port, request->target);
    connection->lines = curl_slist_append(NULL, "Expect:");
    if (!request->body.data)
        connection->lines = curl_slist_append(connection->lines, "Content-Type:");
    FOR_EACH(line, request->headers)
        connection->lines = curl_slist_append(connection->lines, *line);
    curl_easy_setopt(easy, CURLOPT_URL, url.data);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, connection->lines);
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (request_has_length(request)) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, or_empty(request->body.data));
    }
    if (strcmp(request->method, "HEAD") == 0)
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_multi_add_handle(client->multi, easy);
    connection->is_due = true;
}

static void finish(struct client *client, struct connection *connection, CURLcode result) {
    struct reply *reply = &connection->reply;
    reply->result = result;
    curl_easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_multi_remove_handle(client->multi, connection->easy);
    curl_slist_free_all(connection->lines);
    connection->lines = NULL;
    connection->is_due = false;
}

/* A server that refuses a request may leave its body unread, and would take that for the start of
 * the next one. After an error of its own, it may be about to close the connection. */
static void drop_if_spoiled(const struct connection *connection) {
    curl_socket_t kept = CURL_SOCKET_BAD;
    long status = connection->reply.status;
    if (status >= 500 || (status >= 300 && connection->request->body.size))
        curl_easy_getinfo(connection->easy, CURLINFO_ACTIVESOCKET, &kept);
    if (kept != CURL_SOCKET_BAD)
        shutdown(kept, SHUT_RDWR);
}

static bool any_is_due(const struct client *client, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (client->connections[i].is_due)
            return true;
    return false;
}

static void collect(struct client *client, size_t count) {
    int left;
    curl_multi_perform(client->multi, &left);
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &left));) {
        struct connection *connection = client->connections;
        while (connection < client->connections + count - 1 &&
               connection->easy != message->easy_handle)
            connection++;
        finish(client, connection, message->data.result);
        drop_if_spoiled(connection);
    }
}

void client_exchange(struct client *client, struct side *sides, size_t count,
                     struct side_limits limits) {
    double started = now(), looked = started;
    for (size_t i = 0; i < count; i++) {
        struct connection *connection = &client->connections[i];
        struct reply *reply = &connection->reply;
        if (!connection->request)
            continue;
        buffer_truncate(&reply->headers, 0);
        buffer_truncate(&reply->body, 0);
        *reply = (struct reply){0, reply->headers, reply->body, CURLE_COULDNT_CONNECT};
        if (sides[i].pid) {
            sides[i].silence = SILENCE_NONE;
            begin(client, connection);
        }
    }
    for (collect(client, count); any_is_due(client, count); collect(client, count)) {
        curl_multi_poll(client->multi, NULL, 0, LOOK_MS, NULL);
        if (now() < looked + LOOK_MS / 1e3)
            continue;
        collect(client, count);
        looked = now();
        for (size_t i = 0; i < count; i++) {
            struct side *side = &sides[i];
            if (!client->connections[i].is_due)
                continue;
            if (!side_has_ended(side) &&
                looked - started >
                    fmax(limits.seconds, side->has_replied ? 0 : FIRST_REPLY_SECONDS))
                side_end(side, SILENCE_STALL);
            side_watch(side, limits);
            if (!side->pid)
                finish(client, &client->connections[i], CURLE_GOT_NOTHING);
        }
    }
}

void client_close(struct client *client) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        curl_easy_cleanup(client->connections[i].easy);
        buffer_release(&client->connections[i].reply.headers);
        buffer_release(&client->connections[i].reply.body);
    }
    curl_multi_cleanup(client->multi);
    *client = (struct client){0};
}
