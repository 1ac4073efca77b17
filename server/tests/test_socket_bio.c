/* Records that are held back must all arrive, in order, however little the socket takes. */
#include "httpd/socket_bio.h"
#include "tests/check.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RECORD = 16406,
    TOTAL = 21 * RECORD,
};

static char sent[TOTAL];
static char received[TOTAL + 1];
static size_t received_size;
static int client;

static ssize_t receive(size_t most)
{
    size_t room = sizeof received - received_size;
    ssize_t got = recv(client, received + received_size, most < room ? most : room, 0);
    received_size += got > 0 ? (size_t)got : 0;
    return got;
}

static BIO *open_socket_bio(struct socket_bio *state)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    *state = (struct socket_bio){.fd = ends[0], .more = true};
    client = ends[1];
    received_size = 0;
    return socket_bio_new(state);
}

static void test_a_slow_reader_gets_every_byte(void)
{
    struct socket_bio state;
    BIO *bio = open_socket_bio(&state);
    unsigned refusals = 0;
    for (size_t at = 0; at < TOTAL; at += RECORD) {
        state.more = at + RECORD < TOTAL;
        for (; BIO_write(bio, sent + at, RECORD) != RECORD; refusals++)
            CHECK(BIO_should_write(bio) && receive(3001) > 0);
    }
    CHECK(refusals && !socket_bio_flush(&state));
    while (!socket_bio_flush(&state))
        CHECK(errno == EAGAIN && receive(3001) > 0);
    CHECK(!state.held);
    socket_bio_close(&state);
    while (receive(TOTAL) > 0)
        continue;
    CHECK(received_size == TOTAL && memcmp(received, sent, TOTAL) == 0);
    BIO_free(bio);
    close(client);
}

static void test_closing_sends_what_is_held(void)
{
    struct socket_bio state;
    BIO *bio = open_socket_bio(&state);
    CHECK(BIO_write(bio, sent, 7) == 7 && receive(TOTAL) < 0);
    socket_bio_close(&state);
    CHECK(receive(TOTAL) == 7);
    BIO_free(bio);
    close(client);
}

static void test_a_write_larger_than_the_buffer_is_taken_in_part(void)
{
    struct socket_bio state;
    BIO *bio = open_socket_bio(&state);
    int taken = BIO_write(bio, sent, TOTAL);
    CHECK(taken > 0 && taken < TOTAL);
    while (!socket_bio_flush(&state))
        CHECK(errno == EAGAIN && receive(TOTAL) > 0);
    socket_bio_close(&state);
    while (receive(TOTAL) > 0)
        continue;
    CHECK(received_size == (size_t)taken && memcmp(received, sent, received_size) == 0);
    BIO_free(bio);
    close(client);
}

static void test_a_turn_ends_after_its_bytes_however_many_reads_take_them(void)
{
    struct socket_bio state;
    BIO *bio = open_socket_bio(&state);
    CHECK(send(client, sent, 100, 0) == 100);
    state.bytes_left = 48;
    for (int i = 0; i < 10; i++)
        CHECK(BIO_read(bio, received, 5) == 5);
    CHECK(BIO_read(bio, received, 5) < 0 && BIO_should_read(bio));
    state.bytes_left = 48;
    CHECK(BIO_read(bio, received, 100) == 50 && memcmp(received, sent + 50, 50) == 0);
    socket_bio_close(&state);
    BIO_free(bio);
    close(client);
}

int main(void)
{
    for (size_t i = 0; i < TOTAL; i++)
        sent[i] = (char)(i % 251);
    test_a_slow_reader_gets_every_byte();
    test_closing_sends_what_is_held();
    test_a_write_larger_than_the_buffer_is_taken_in_part();
    test_a_turn_ends_after_its_bytes_however_many_reads_take_them();
    return EXIT_SUCCESS;
}
