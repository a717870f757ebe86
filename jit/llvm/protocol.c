// Turns requests and replies into bytes and back. One function describes each message for both directions.
#include "jit/llvm/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_MESSAGE_BYTES (256 * MIB)
// Seeds the checksum, so that the two ends notice when they were built from different definitions.
#define FORMAT ((uint64_t)IR_OP_COUNT << 32 | LINK_TARGET_COUNT << 24 | sizeof(Node) << 12 | sizeof(FrameState))

typedef struct {
    uint64_t length, checksum;
} Header;

typedef struct {
    Text bytes;
    size_t position;
    bool is_reading, is_short;
} Message;

static void message_free(Message *message) {
    text_free(&message->bytes);
}

static bool has_bytes(Message *message, size_t size) {
    if (size > message->bytes.length - message->position) message->is_short = true;
    return !message->is_short;
}

static void transfer(Message *message, void *data, size_t size) {
    if (size == 0) return;
    if (!message->is_reading) {
        text_append_bytes(&message->bytes, data, size);
    } else if (has_bytes(message, size)) {
        memcpy(data, message->bytes.bytes + message->position, size);
        message->position += size;
    }
}

// Each item that follows takes at least a byte, which bounds what a damaged count can allocate.
static uint32_t transfer_count(Message *message, uint32_t count) {
    transfer(message, &count, sizeof count);
    return !message->is_reading || has_bytes(message, count) ? count : 0;
}

// Transfers a vector's length, and when reading gives it that many zeroed items.
#define TRANSFER_LENGTH(message, vec)                                    \
    do {                                                                 \
        uint32_t count_ = transfer_count(message, (vec)->count);         \
        if ((message)->is_reading && count_) {                           \
            (vec)->items = memory_zeroed(count_ * sizeof *(vec)->items); \
            (vec)->count = (vec)->capacity = count_;                     \
        }                                                                \
    } while (0)

#define TRANSFER_VEC(message, vec)                                            \
    do {                                                                      \
        TRANSFER_LENGTH(message, vec);                                        \
        transfer(message, (vec)->items, (vec)->count * sizeof *(vec)->items); \
    } while (0)

static void transfer_text(Message *message, Text *text) {
    uint32_t length = transfer_count(message, (uint32_t)text->length);
    if (!message->is_reading) {
        transfer(message, text->bytes, length);
    } else if (length) {
        text_append_bytes(text, message->bytes.bytes + message->position, length);
        message->position += length;
    }
}

static void transfer_request(Message *message, void *contents) {
    Request *request = contents;
    Graph *graph = &request->graph;
    transfer(message, &request->print_llvm, sizeof request->print_llvm);
    transfer(message, &request->verify, sizeof request->verify);
    transfer(message, &request->instructions, sizeof request->instructions);
    transfer(message, &request->implicit_null_checks, sizeof request->implicit_null_checks);
    transfer(message, &request->wants_notes, sizeof request->wants_notes);
    transfer(message, &request->wants_listing, sizeof request->wants_listing);
    transfer_text(message, &request->pipeline);
    transfer(message, &graph->result, sizeof graph->result);
    TRANSFER_VEC(message, &graph->parameters);
    TRANSFER_VEC(message, &graph->nodes);
    TRANSFER_VEC(message, &graph->operands);
    TRANSFER_VEC(message, &graph->states);
    TRANSFER_VEC(message, &graph->fields);
    TRANSFER_VEC(message, &graph->order);
    TRANSFER_LENGTH(message, &graph->blocks);
    VEC_EACH (block, &graph->blocks) {
        transfer(message, &block->first, sizeof block->first);
        transfer(message, &block->last, sizeof block->last);
        TRANSFER_VEC(message, &block->predecessors);
        TRANSFER_VEC(message, &block->successors);
    }
}

static void transfer_notes(Message *message, LlvmNotes *notes) {
    transfer(message, notes->nanos, sizeof notes->nanos);
    transfer(message, &notes->has_tried_vectors, sizeof notes->has_tried_vectors);
    TRANSFER_VEC(message, &notes->remarks);
    transfer_text(message, &notes->remark_texts);
    transfer_text(message, &notes->listing.text);
    TRANSFER_VEC(message, &notes->listing.lines);
}

static void transfer_reply(Message *message, void *contents) {
    Reply *reply = contents;
    MachineCode *code = &reply->code;
    transfer_text(message, &reply->failure);
    transfer_text(message, &reply->log);
    transfer(message, &code->instruction_bytes, sizeof code->instruction_bytes);
    TRANSFER_VEC(message, &code->bytes);
    TRANSFER_VEC(message, &code->relocations);
    TRANSFER_VEC(message, &code->sites);
    TRANSFER_VEC(message, &code->values);
    TRANSFER_VEC(message, &code->roots);
    TRANSFER_VEC(message, &code->numbers);
    TRANSFER_VEC(message, &code->null_checks);
    TRANSFER_VEC(message, &code->origins);
    transfer_notes(message, &reply->notes);
}

static bool write_all(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        // A dead peer must not raise SIGPIPE in a program that embeds the VM.
        ssize_t count = send(descriptor, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno == ENOTSOCK) count = write(descriptor, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += count;
    }
    return true;
}

static bool read_all(int descriptor, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = read(descriptor, (char *)data + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR)) return false;
        if (count > 0) done += count;
    }
    return true;
}

typedef void Describer(Message *message, void *contents);

static uint64_t checksum(const Message *message) {
    return XXH64(text_string(&message->bytes), message->bytes.length, FORMAT);
}

static bool write_message(int descriptor, Describer *describe, const void *contents) {
    CLEANUP(message_free) Message message = {0};
    describe(&message, (void *)contents);
    Header header = {message.bytes.length, checksum(&message)};
    return write_all(descriptor, &header, sizeof header) && write_all(descriptor, message.bytes.bytes, header.length);
}

static bool read_message(int descriptor, Describer *describe, void *contents) {
    Header header;
    if (!read_all(descriptor, &header, sizeof header) || header.length > MAX_MESSAGE_BYTES) return false;
    CLEANUP(message_free)
    Message message = {
        .bytes = {memory_zeroed(header.length + 1), header.length, header.length + 1},
        .is_reading = true,
    };
    if (!read_all(descriptor, message.bytes.bytes, header.length)) return false;
    if (checksum(&message) != header.checksum) return false;
    describe(&message, contents);
    return !message.is_short;
}

bool request_write(int descriptor, const Request *request) {
    return write_message(descriptor, transfer_request, request);
}

bool request_read(int descriptor, Request *request) {
    return read_message(descriptor, transfer_request, request);
}

bool reply_write(int descriptor, const Reply *reply) {
    return write_message(descriptor, transfer_reply, reply);
}

bool reply_read(int descriptor, Reply *reply) {
    return read_message(descriptor, transfer_reply, reply);
}

void request_free(Request *request) {
    ir_free(&request->graph);
    text_free(&request->pipeline);
}

void reply_free(Reply *reply) {
    vec_free(&reply->notes.remarks);
    text_free(&reply->notes.remark_texts);
    listing_free(&reply->notes.listing);
    machine_code_free(&reply->code);
    text_free(&reply->failure);
    text_free(&reply->log);
}
