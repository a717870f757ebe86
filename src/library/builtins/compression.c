// Deflater's and Inflater's natives, called on a piece at a time. They hold arrays in a critical region, so one call
// on a large array would keep the world from stopping for seconds.
#include "runtime/frames/frame.h"
#include "runtime/hooks.h"
#include "runtime/objects/exceptions.h"
#include "runtime/objects/pieces.h"
#include "src/library/builtins.h"
#include "src/library/results.h"

// zlib reads its whole window at once, so with pieces of that size it gives and takes what it would in one call.
#define DEFLATED_AT_ONCE (64 * (int32_t)KIB)
#define INFLATED_AT_ONCE (512 * (int32_t)KIB)

// The slots of the arguments. A buffer takes two, for an array and an index or for an address, and its length follows.
enum { RECEIVER, INPUT = 3, OUTPUT = 6, FLUSH = 9, NEW_PARAMETERS, LENGTH_OF = 2 };
enum { NO_FLUSH = 0, NO_COMPRESSION = 0 };

// What the natives return.
typedef union {
    struct {
        uint64_t read : 31, written : 31;
        uint64_t stops : 2; // The stream has ended, or it needs a dictionary.
    };
    Value value;
} Progress;

static Method *running_method(void) {
    return thread_current()->stack.top_frame->method;
}

static Progress call_native(Value *args) {
    return (Progress){.value = library_hooks.call_native(running_method(), args)};
}

static void skip(Value *args, int buffer, int32_t count) {
    const BasicType *type = running_method()->argument_types;
    for (int slot = 0; slot < buffer;) slot += type_slots(*type++);
    if (*type == T_REF) {
        args[buffer + 1].i += count;
    } else {
        args[buffer].j += count;
    }
    args[buffer + LENGTH_OF].i -= count;
}

// Leaves the arguments describing what remains, and adds to the total.
static void advance(Value *args, Progress *total, Progress piece) {
    skip(args, INPUT, piece.read);
    skip(args, OUTPUT, piece.written);
    total->read += piece.read;
    total->written += piece.written;
    total->stops = piece.stops;
}

// The length of one of the buffers is cut for the call.
static Progress call_on_piece(Value *args, int buffer, int32_t most) {
    const int32_t length = args[buffer + LENGTH_OF].i;
    args[buffer + LENGTH_OF].i = MIN(length, most);
    const Progress piece = call_native(args);
    args[buffer + LENGTH_OF].i = length;
    return piece;
}

// Where stored blocks end, and where a new level starts, depends on how much input zlib is shown.
static bool may_deflate_in_pieces(const Value *args) {
    const Object *deflater = args[RECEIVER].ref;
    return !args[NEW_PARAMETERS].i &&
           OBJECT_FIELD(const int32_t, deflater, OFFSET_IN(deflater, level)) != NO_COMPRESSION;
}

static Value deflate_in_pieces(Value *args) {
    const int32_t flush = args[FLUSH].i;
    Progress total = {0};
    args[FLUSH].i = NO_FLUSH;
    while (args[INPUT + LENGTH_OF].i > DEFLATED_AT_ONCE && may_deflate_in_pieces(args)) {
        const Progress piece = call_on_piece(args, INPUT, DEFLATED_AT_ONCE);
        if (exception_pending()) return NO_VALUE;
        advance(args, &total, piece);
        if (piece.read < DEFLATED_AT_ONCE || !args[OUTPUT + LENGTH_OF].i) return total.value;
        pieces_pause();
    }
    args[FLUSH].i = flush;
    advance(args, &total, call_native(args));
    return total.value;
}

// When it throws, the native notes in the Inflater how far it has got.
static void add_to_consumed(Object *inflater, Progress earlier) {
    OBJECT_FIELD(int32_t, inflater, OFFSET_IN(inflater, inputConsumed)) += earlier.read;
    OBJECT_FIELD(int32_t, inflater, OFFSET_IN(inflater, outputConsumed)) += earlier.written;
}

static Value inflate_in_pieces(Value *args) {
    for (Progress total = {0};; pieces_pause()) {
        const Progress piece = call_on_piece(args, OUTPUT, INFLATED_AT_ONCE);
        if (exception_pending()) {
            add_to_consumed(args[RECEIVER].ref, total);
            return NO_VALUE;
        }
        advance(args, &total, piece);
        if (piece.stops || piece.written < INFLATED_AT_ONCE || !args[OUTPUT + LENGTH_OF].i) return total.value;
    }
}

#define DEFLATER "java/util/zip/Deflater"
#define INFLATER "java/util/zip/Inflater"

const BuiltinEntry compression_builtins[] = {
    {DEFLATER, "deflateBytesBytes", NULL, deflate_in_pieces},
    {DEFLATER, "deflateBytesBuffer", NULL, deflate_in_pieces},
    {DEFLATER, "deflateBufferBytes", NULL, deflate_in_pieces},
    {INFLATER, "inflateBytesBytes", NULL, inflate_in_pieces},
    {INFLATER, "inflateBytesBuffer", NULL, inflate_in_pieces},
    {INFLATER, "inflateBufferBytes", NULL, inflate_in_pieces},
    {0},
};
