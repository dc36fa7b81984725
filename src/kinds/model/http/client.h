/* Sends a request to each server at once, with libcurl. It connects to nothing but the port of a
 * listener on loopback: it uses no proxy, looks up no name, and follows no redirect. */
#pragma once

#include "kinds/model/http/request.h"
#include "kinds/model/player/side.h"
#include "os/ports.h"

#include <curl/curl.h>

/* The last reply of one server. */
struct reply {
    long status; /* 0 if none came */
    struct buffer headers, body;
    CURLcode result; /* CURLE_ABORTED_BY_CALLBACK if a kept connection closed without a reply */
    bool was_sent;
};

struct connection {
    CURL *easy;
    const struct listener *listener;
    const struct request *request; /* the caller sets this; NULL to send nothing */
    struct reply reply;
    struct curl_slist *lines;
    curl_socket_t socket;
    bool is_due;
};

/* A zeroed one is closed. */
struct client {
    CURLM *multi;
    struct connection connections[MAX_SIDES];
};

/* For a server that has just begun to listen. */
void client_connect(struct client *client, size_t index, const struct listener *listener);
void client_forget_cookies(struct client *client);
/* A side that stalls, ends or uses too much memory is stopped, and has its `silence` set. */
void client_exchange(struct client *client, struct side *sides, size_t count,
                     struct side_limits limits);
void client_close(struct client *client);

/* Has no data if the header is absent. */
struct bytes reply_header(const struct reply *reply, const char *name);
