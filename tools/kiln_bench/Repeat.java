package kiln_bench;

import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.jar.JarFile;

/**
 * Makes rounds out of any program, by calling its main method again and again. Only the first call's output is kept.
 *
 * <p>Usage: {@code Repeat SECONDS (class NAME | jar PATH) ARGUMENTS...}
 */
public final class Repeat {
    private static final int FEWEST_ROUNDS = 3;
    private static final int MOST_ROUNDS = 100_000;

    private static final class FirstRoundOnly extends OutputStream {
        final ByteArrayOutputStream kept = new ByteArrayOutputStream();
        volatile boolean isOpen = true;

        @Override
        public void write(int value) {
            if (isOpen) kept.write(value);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            if (isOpen) kept.write(bytes, offset, length);
        }
    }

    private static Method findMain(String kind, String name) throws Exception {
        if (kind.equals("jar")) {
            try (JarFile jar = new JarFile(name)) {
                name = jar.getManifest() == null ? null : jar.getManifest().getMainAttributes().getValue("Main-Class");
                if (name == null) throw new IllegalArgumentException(jar.getName() + " names no main class");
            }
        }
        Class<?> program = Class.forName(name.trim().replace('/', '.'), false, ClassLoader.getSystemClassLoader());
        Method main = program.getMethod("main", String[].class);
        main.setAccessible(true);
        return main;
    }

    public static void main(String[] args) throws Throwable {
        long budget = (long) (Double.parseDouble(args[0]) * 1e9);
        Method main = findMain(args[1], args[2]);
        FirstRoundOnly output = new FirstRoundOnly();
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));

        long[] times = new long[MOST_ROUNDS];
        int count = 0;
        boolean hasOwnRounds = false;
        long begin = System.nanoTime();
        while (!hasOwnRounds && count < MOST_ROUNDS && (count < FEWEST_ROUNDS || System.nanoTime() - begin < budget)) {
            String[] arguments = Arrays.copyOfRange(args, 3, args.length);
            long start = System.nanoTime();
            try {
                main.invoke(null, (Object) arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
            times[count++] = System.nanoTime() - start;
            if (count == 1) hasOwnRounds = "\n".concat(output.kept.toString()).contains("\ntimes_ns ");
            output.isOpen = false;
        }

        OutputStream real = new FileOutputStream(FileDescriptor.out);
        output.kept.writeTo(real);
        if (hasOwnRounds) return;
        StringBuilder line = new StringBuilder("\ntimes_ns");
        for (int i = 0; i < count; i++) line.append(' ').append(times[i]);
        real.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
    }
}
