import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A folder of programs, each with its text and its class files. A seed gives the same program every time. */
final class Programs {
    /** A Java program costs several times as much as one in bytecode, in javac and in LLVM. */
    private static final int JAVA_EVERY = 13;
    private static final Generator.Limits JAVA_LIMITS = new Generator.Limits(5, 4, 1000, 12000);
    private static final Generator.Limits BYTECODE_LIMITS = new Generator.Limits(4, 3, 200, 12000);

    final Path folder;
    private final Grammar java, bytecode;
    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);

    Programs(Path grammars, Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        java = new Grammar(Files.readString(grammars.resolve("java.grammar")));
        bytecode = new Grammar(Files.readString(grammars.resolve("bytecode.grammar")));
    }

    static String name(int seed) {
        return "Random" + seed;
    }

    static boolean isJava(int seed) {
        return seed % JAVA_EVERY == 0;
    }

    Generator generator(int seed) {
        return isJava(seed) ? new Generator(java, JAVA_LIMITS, seed) : new Generator(bytecode, BYTECODE_LIMITS, seed);
    }

    Path source(int seed, String name) {
        return folder.resolve(name + (isJava(seed) ? ".java" : ".bytecode"));
    }

    /** Returns whether the program had to be generated. */
    boolean ensure(int seed) throws IOException {
        if (Files.exists(folder.resolve(name(seed) + ".class"))) return false;
        String problem = build(seed, name(seed), generator(seed).program());
        if (problem != null) throw new IllegalStateException(source(seed, name(seed)) + ": " + problem);
        return true;
    }

    /** Writes and compiles a program under a name. Returns null, or what is wrong with it. */
    String build(int seed, String name, Tree program) throws IOException {
        String text = program.text().replace(name(seed), name);
        Path source = Files.writeString(source(seed, name), text);
        if (isJava(seed)) {
            StringWriter messages = new StringWriter();
            List<String> options = List.of("-nowarn", "-proc:none", "-d", folder.toString());
            var task = javac.getTask(messages, files, null, options, null, files.getJavaFileObjects(source));
            return task.call() ? null : messages.toString();
        }
        try {
            Files.write(folder.resolve(name + ".class"), Assembler.assemble(text));
            return null;
        } catch (RuntimeException | AssertionError e) {
            return e.toString();
        }
    }
}
