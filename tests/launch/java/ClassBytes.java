import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Writes class files that javac would refuse, or take too long over. */
final class ClassBytes {
    static final int PUBLIC = 1, STATIC = 8, INTERFACE = 0x200, ABSTRACT = 0x400;

    static class Bytes extends ByteArrayOutputStream {
        Bytes u1(int... values) {
            for (int value : values) write(value);
            return this;
        }

        Bytes u2(int... values) {
            for (int value : values) u1(value >> 8, value);
            return this;
        }

        Bytes u4(int... values) {
            for (int value : values) u2(value >> 16, value);
            return this;
        }

        Bytes add(Bytes other) {
            write(other.buf, 0, other.count);
            return this;
        }
    }

    /** Every stack map frame has the locals that the method started with. */
    final class Code extends Bytes {
        final Bytes handlers = new Bytes();
        private final TreeMap<Integer, Boolean> frames = new TreeMap<>();
        int maxStack = 4, maxLocals = 2;

        void target(int at) {
            frames.put(at, false);
        }

        void handler(int from, int to, int at, String type) {
            handlers.u2(from, to, at, type(type));
            frames.put(at, true);
        }

        private Bytes attribute() {
            if (size() > 65535) throw new IllegalStateException(name + " has " + size() + " bytes of code");
            Bytes map = new Bytes().u2(frames.size());
            int previous = -1;
            for (var frame : frames.entrySet()) {
                map.u1(frame.getValue() ? 247 : 251).u2(frame.getKey() - previous - 1);
                if (frame.getValue()) map.u1(7).u2(type("java/lang/Throwable"));
                previous = frame.getKey();
            }
            Bytes body = new Bytes().u2(maxStack, maxLocals).u4(size()).add(this).u2(handlers.size() / 8).add(handlers);
            body.u2(1, text("StackMapTable")).u4(map.size()).add(map);
            return new Bytes().u2(text("Code")).u4(body.size()).add(body);
        }
    }

    final String name;
    private final Map<String, Integer> indexes = new HashMap<>();
    private final Bytes pool = new Bytes(), header = new Bytes(), fields = new Bytes(), methods = new Bytes();
    private int methodCount;

    ClassBytes(int access, String name, String parent, String... interfaces) {
        this.name = name;
        header.u2(access, type(name), type(parent), interfaces.length);
        for (String each : interfaces) header.u2(type(each));
        if ((access & INTERFACE) != 0) return;
        method(PUBLIC, "<init>", "()V", code -> code.u1(0x2a, 0xb7).u2(member(10, parent, "<init>", "()V")).u1(0xb1));
    }

    private int constant(Bytes entry) {
        return indexes.computeIfAbsent(entry.toString(java.nio.charset.StandardCharsets.ISO_8859_1), key -> {
            if (indexes.size() == 65534) throw new IllegalStateException(name + " has too many constants");
            pool.add(entry);
            return indexes.size() + 1;
        });
    }

    int text(String text) {
        return constant(new Bytes().u1(1).u2(text.length()).u1(text.chars().toArray()));
    }

    int integer(int value) {
        return constant(new Bytes().u1(3).u4(value));
    }

    int type(String type) {
        return constant(new Bytes().u1(7).u2(text(type)));
    }

    int string(String text) {
        return constant(new Bytes().u1(8).u2(text(text)));
    }

    /** The tag is 9 for a field, 10 for a class's method and 11 for an interface's. */
    int member(int tag, String holder, String member, String descriptor) {
        int nameAndType = constant(new Bytes().u1(12).u2(text(member), text(descriptor)));
        return constant(new Bytes().u1(tag).u2(type(holder), nameAndType));
    }

    void field(int access, String field, String descriptor) {
        fields.u2(access, text(field), text(descriptor), 0);
    }

    void method(int access, String method, String descriptor, Consumer<Code> body) {
        methodCount++;
        methods.u2(access, text(method), text(descriptor), body == null ? 0 : 1);
        if (body == null) return;
        Code code = new Code();
        body.accept(code);
        methods.add(code.attribute());
    }

    void save(Path folder) throws IOException {
        Bytes file = new Bytes().u4(0xcafebabe, 52).u2(indexes.size() + 1).add(pool).add(header);
        file.u2(fields.size() / 8).add(fields).u2(methodCount).add(methods).u2(0);
        Files.write(folder.resolve(name + ".class"), file.toByteArray());
    }
}
