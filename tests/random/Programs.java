import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A folder of programs, each with its text and its class files. A seed gives the same program every time. */
final class Programs {
    final Path folder;
    private final Map<Kind, Grammar> grammars = new EnumMap<>(Kind.class);
    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);

    Programs(Path sources, Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        for (Kind kind : Kind.values())
            grammars.put(kind, new Grammar(Files.readString(sources.resolve(kind + ".grammar"))));
    }

    static String name(int seed) {
        return "Random" + seed;
    }

    Generator generator(int seed) {
        return new Generator(grammars.get(Kind.of(seed)), Kind.of(seed).limits, seed);
    }

    Path source(int seed, String name) {
        return folder.resolve(name + (Kind.of(seed) == Kind.BYTECODE ? ".bytecode" : ".java"));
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
        if (Kind.of(seed) != Kind.BYTECODE) {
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
