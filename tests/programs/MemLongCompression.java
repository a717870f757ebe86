import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * Deflates and inflates long arrays, which kiln does in pieces. Every call must do just what it does between two direct
 * buffers, which kiln leaves whole.
 */
public class MemLongCompression {
    static final int SIZE = 1_300_000;
    static final int MARGIN = 5;

    /** What each call did, and all that they wrote. */
    record Outcome(List<String> calls, ByteBuffer output) {}

    interface Job {
        Outcome run(boolean isInputDirect, boolean isOutputDirect) throws Exception;
    }

    static byte[] words(int size, int letters) {
        Random random = new Random(size);
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = i > 900 && i % 64 < 40 ? bytes[i - 900] : (byte) random.nextInt(letters);
        }
        return bytes;
    }

    static ByteBuffer room(int size, boolean isDirect) {
        int capacity = size + MARGIN;
        return (isDirect ? ByteBuffer.allocateDirect(capacity) : ByteBuffer.allocate(capacity)).position(MARGIN);
    }

    static ByteBuffer holding(byte[] bytes, boolean isDirect) {
        return room(bytes.length, isDirect).put(bytes).position(MARGIN);
    }

    static ByteBuffer allow(ByteBuffer output, int most) {
        return output.limit(Math.min(output.position() + most, output.capacity()));
    }

    /** With a flush mode the input is flushed before the stream is finished. */
    static Job deflating(byte[] bytes, int level, int step, int flush, int laterLevel) {
        return (isInputDirect, isOutputDirect) -> {
            Deflater deflater = new Deflater(level);
            ByteBuffer output = room(2 * bytes.length, isOutputDirect);
            List<String> calls = new ArrayList<>();
            deflater.setInput(holding(bytes, isInputDirect));
            if (flush == Deflater.NO_FLUSH) deflater.finish();
            while (!deflater.finished()) {
                int written = deflater.deflate(allow(output, step), flush);
                calls.add(written + " " + deflater.getBytesRead());
                if (written < step) deflater.finish();
                if (calls.size() == 2) deflater.setLevel(laterLevel);
            }
            deflater.end();
            return new Outcome(calls, output.flip().position(MARGIN));
        };
    }

    static Job inflating(byte[] packed, int step, byte[] dictionary) {
        return (isInputDirect, isOutputDirect) -> {
            Inflater inflater = new Inflater();
            ByteBuffer input = holding(packed, isInputDirect), output = room(SIZE + 1, isOutputDirect);
            List<String> calls = new ArrayList<>();
            inflater.setInput(input);
            try {
                do {
                    if (inflater.needsDictionary()) inflater.setDictionary(dictionary);
                    calls.add(inflater.inflate(allow(output, step)) + " " + inflater.getBytesRead());
                } while (!inflater.finished() && !inflater.needsInput());
            } catch (DataFormatException refusal) {
                calls.add(input.position() + " " + inflater.getBytesRead() + " " + inflater.getBytesWritten());
                calls.add(refusal.getMessage());
            }
            inflater.end();
            return new Outcome(calls, output.flip().position(MARGIN));
        };
    }

    static Outcome check(String name, Job job) throws Exception {
        Outcome whole = job.run(true, true);
        System.out.println(name + " " + whole.equals(job.run(false, false)) + " " + whole.equals(job.run(true, false))
                + " " + whole.equals(job.run(false, true)));
        return whole;
    }

    static byte[] pack(byte[] bytes, byte[] dictionary) {
        Deflater deflater = new Deflater(1);
        if (dictionary != null) deflater.setDictionary(dictionary);
        deflater.setInput(bytes);
        deflater.finish();
        byte[] packed = new byte[2 * bytes.length];
        return Arrays.copyOf(packed, deflater.deflate(packed));
    }

    public static void main(String[] args) throws Exception {
        byte[] text = words(300_000, 20), noise = words(4 * 65536, 256);
        for (int level : new int[] {0, 1, 6}) {
            check("at once, level " + level, deflating(text, level, SIZE, Deflater.NO_FLUSH, level));
            check("in steps, level " + level, deflating(noise, level, 30_000, Deflater.NO_FLUSH, level));
        }
        check("flushed", deflating(text, 2, SIZE, Deflater.SYNC_FLUSH, 2));
        check("flushed in steps", deflating(noise, 2, 40_000, Deflater.FULL_FLUSH, 2));
        check("level changed", deflating(text, 1, 9000, Deflater.SYNC_FLUSH, 5));

        byte[] book = words(SIZE, 20), packed = pack(book, null);
        System.out.println(check("inflated", inflating(packed, 2 * SIZE, null)).output().equals(ByteBuffer.wrap(book)));
        check("inflated in steps", inflating(packed, 600_000, null));
        check("whole pieces", inflating(pack(Arrays.copyOf(book, 1 << 20), null), SIZE, null));
        check("cut short", inflating(Arrays.copyOf(packed, packed.length - 1000), SIZE, null));
        check("with a dictionary", inflating(pack(book, text), SIZE, text));
        packed[packed.length - 1]++;
        List<String> calls = check("damaged", inflating(packed, 2 * SIZE, null)).calls();
        System.out.println(calls.get(0).endsWith(" " + SIZE) + " " + calls.get(1));
    }
}
