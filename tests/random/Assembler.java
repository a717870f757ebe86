import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.Type;
import jdk.internal.org.objectweb.asm.commons.InstructionAdapter;
import jdk.internal.org.objectweb.asm.util.Printer;

/**
 * Turns the text of a bytecode program into a class file. The text is words, and a semicolon only ends a line.
 *
 * <pre>
 * class NAME VERSION                       a subclass of RandomBase
 * method [synchronized] f(In)J p node { }  in descriptors a small letter is a class: see LETTERS
 * { }                                      a local gets the next free slot at its first store, until the closing brace
 * skip 250                                 leaves slots unused
 * 7  7L  0.5F  NaND                        pushes a constant
 * this.ints                                pushes a field
 * L1:                                      a label
 * catch FROM TO HANDLER CLASS              adds a row to the exception table; the class may be "any"
 * tableswitch LOW DEFAULT LABEL... end
 * lookupswitch DEFAULT KEY LABEL... end
 * </pre>
 *
 * Any other word is an instruction, followed by its operands. A member with no class is the program's.
 */
final class Assembler {
    private static final Map<String, Integer> OPCODES = IntStream.rangeClosed(NOP, IFNONNULL).boxed()
            .collect(Collectors.toMap(opcode -> Printer.OPCODES[opcode].toLowerCase(), opcode -> opcode));
    private static final Map<String, Class<?>> CLASSES = Stream.of(
            Object.class, Math.class, StrictMath.class, Integer.class, Long.class, Short.class, Character.class,
            Float.class, Double.class, Number.class, System.class, Objects.class, VarHandle.class,
            sun.misc.Unsafe.class, RuntimeException.class, ArithmeticException.class, IndexOutOfBoundsException.class,
            NullPointerException.class, Program.Node.class, Program.Leaf.class, Program.Op.class, Program.Failure.class,
            RandomBase.Plain.class, RandomBase.Counting.class, RandomBase.Holder.class,
            int[].class, Object[].class, Program.Node[].class)
            .collect(Collectors.toMap(Class::getSimpleName, type -> type));
    private static final Map<Character, Class<?>> LETTERS = Map.of('n', Program.Node.class, 'o', Object.class,
            'p', Program.Op.class, 'i', Integer.class, 'l', Long.class, 's', Short.class, 'c', Character.class);
    private static final String BASE = Type.getInternalName(RandomBase.class);

    private final StringTokenizer words;
    private final Map<String, Label> labels = new HashMap<>();
    private final Set<String> placedLabels = new HashSet<>();
    /** The name of the local in each slot, and how many slots were in use at each open brace. */
    private final List<String> slots = new ArrayList<>();
    private final Deque<Integer> scopes = new ArrayDeque<>();
    private String name;
    private InstructionAdapter code;
    private int line = 1;

    private Assembler(String text) {
        words = new StringTokenizer(text.replace(";", " ").replace("{", " { ").replace("}", " } "), " \n", true);
    }

    /** Throws a RuntimeException if the text is malformed, as what the shrinker tries often is. */
    static byte[] assemble(String text) {
        return new Assembler(text).assembleClass();
    }

    /** Returns null at the end of the text. */
    private String next() {
        while (words.hasMoreTokens()) {
            String word = words.nextToken();
            if (word.equals("\n")) line++;
            else if (!word.equals(" ")) return word;
        }
        return null;
    }

    private int nextInt() {
        return Integer.parseInt(next());
    }

    private byte[] assembleClass() {
        require("class".equals(next()), "a class");
        name = next();
        int version = nextInt();
        ClassWriter writer = new ClassWriter(version < V1_6 ? ClassWriter.COMPUTE_MAXS : ClassWriter.COMPUTE_FRAMES) {
            @Override
            protected ClassLoader getClassLoader() {
                return Assembler.class.getClassLoader();
            }
        };
        writer.visit(version, ACC_FINAL | ACC_SUPER, name, null, BASE, null);
        code = new InstructionAdapter(writer.visitMethod(0, "<init>", "()V", null, null));
        code.visitVarInsn(ALOAD, 0);
        code.invokespecial(BASE, "<init>", "()V", false);
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
        while ("method".equals(next())) method(writer);
        return writer.toByteArray();
    }

    private void method(ClassWriter writer) {
        String word = next();
        int access = word.equals("synchronized") ? ACC_SYNCHRONIZED : 0;
        if (access != 0) word = next();
        code = new InstructionAdapter(writer.visitMethod(access, memberName(word), descriptor(word), null, null));
        slots.clear();
        labels.clear();
        placedLabels.clear();
        declare("this", 1);
        for (Type parameter : Type.getArgumentTypes(descriptor(word))) declare(next(), parameter.getSize());
        int numberedLine = 0;
        do {
            word = next();
            if (numberedLine != line && OPCODES.containsKey(word)) {
                Label here = new Label();
                code.mark(here);
                code.visitLineNumber(numberedLine = line, here);
            }
            item(word);
        } while (!scopes.isEmpty());
        require(placedLabels.containsAll(labels.keySet()), "each label to be placed");
        code.visitMaxs(0, 0);
    }

    private void item(String word) {
        if (OPCODES.containsKey(word)) instruction(OPCODES.get(word));
        else if (word.equals("{")) scopes.push(slots.size());
        else if (word.equals("}")) slots.subList(scopes.pop(), slots.size()).clear();
        else if (word.equals("skip")) declare("", nextInt());
        else if (word.equals("catch")) handler();
        else if (word.endsWith(":")) place(word.substring(0, word.length() - 1));
        else if (word.startsWith("this.")) ownField(word.substring("this.".length()));
        else if (word.endsWith("L")) code.lconst(Long.parseLong(word.substring(0, word.length() - 1)));
        else if (word.endsWith("F")) code.fconst(Float.parseFloat(word.substring(0, word.length() - 1)));
        else if (word.endsWith("D")) code.dconst(Double.parseDouble(word.substring(0, word.length() - 1)));
        else code.iconst(Integer.parseInt(word));
    }

    private void instruction(int opcode) {
        switch (opcode) {
            case ILOAD, LLOAD, FLOAD, DLOAD, ALOAD, RET -> code.visitVarInsn(opcode, slot(next()));
            case ISTORE, LSTORE, FSTORE, DSTORE, ASTORE -> store(opcode, next());
            case IINC -> code.iinc(slot(next()), nextInt());
            case GETSTATIC, PUTSTATIC, GETFIELD, PUTFIELD -> field(opcode, next());
            case INVOKEVIRTUAL, INVOKESPECIAL, INVOKESTATIC, INVOKEINTERFACE -> call(opcode, next());
            case NEW, ANEWARRAY, CHECKCAST, INSTANCEOF -> code.visitTypeInsn(opcode, className(next()));
            case NEWARRAY -> code.newarray(Type.getType(next()));
            case MULTIANEWARRAY -> code.multianewarray(next(), nextInt());
            case TABLESWITCH, LOOKUPSWITCH -> switchTable(opcode);
            default -> {
                if (opcode >= IFEQ && opcode <= JSR || opcode >= IFNULL) code.visitJumpInsn(opcode, label(next()));
                else code.visitInsn(opcode);
            }
        }
    }

    private void declare(String local, int size) {
        for (int i = 0; i < size; i++) slots.add(local);
    }

    private int slot(String local) {
        require(slots.contains(local), "a store to " + local);
        return slots.indexOf(local);
    }

    private void store(int opcode, String local) {
        if (!slots.contains(local)) declare(local, opcode == LSTORE || opcode == DSTORE ? 2 : 1);
        code.visitVarInsn(opcode, slot(local));
        // A handler's frame must allow for each store. ASM ends a block here only if it knows of a handler already.
        code.mark(new Label());
    }

    private Label label(String label) {
        return labels.computeIfAbsent(label, key -> new Label());
    }

    private void place(String label) {
        require(placedLabels.add(label), "one place for " + label);
        code.mark(label(label));
    }

    private void handler() {
        code.visitTryCatchBlock(label(next()), label(next()), label(next()), className(next()));
    }

    private void switchTable(int opcode) {
        int low = opcode == TABLESWITCH ? nextInt() : 0;
        Label otherwise = label(next());
        IntStream.Builder keys = IntStream.builder();
        List<Label> cases = new ArrayList<>();
        for (String word = next(); !word.equals("end"); word = next()) {
            if (opcode == LOOKUPSWITCH) keys.add(Integer.parseInt(word));
            cases.add(label(opcode == LOOKUPSWITCH ? next() : word));
        }
        Label[] targets = cases.toArray(Label[]::new);
        if (opcode == TABLESWITCH) code.tableswitch(low, low + targets.length - 1, otherwise, targets);
        else code.lookupswitch(otherwise, keys.build().toArray(), targets);
    }

    private void ownField(String member) {
        code.visitVarInsn(ALOAD, 0);
        field(GETFIELD, member);
    }

    private void field(int opcode, String member) {
        Class<?> start = CLASSES.getOrDefault(member.split("\\.")[0], RandomBase.class);
        for (Class<?> holder = start; holder != null; holder = holder.getSuperclass()) {
            for (Field field : holder.getDeclaredFields()) {
                if (!field.getName().equals(memberName(member))) continue;
                code.visitFieldInsn(opcode, owner(member), field.getName(), Type.getDescriptor(field.getType()));
                return;
            }
        }
        require(false, "a field called " + member);
    }

    private void call(int opcode, String member) {
        code.visitMethodInsn(opcode, owner(member), memberName(member), descriptor(member), opcode == INVOKEINTERFACE);
    }

    private String owner(String member) {
        return member.contains(".") ? className(member.substring(0, member.indexOf('.'))) : name;
    }

    private static String className(String simpleName) {
        if (simpleName.equals("any")) return null;
        require(CLASSES.containsKey(simpleName), "a class called " + simpleName);
        return Type.getInternalName(CLASSES.get(simpleName));
    }

    private static String memberName(String member) {
        return member.substring(member.indexOf('.') + 1, member.contains("(") ? member.indexOf('(') : member.length());
    }

    private static String descriptor(String member) {
        StringBuilder descriptor = new StringBuilder();
        for (char letter : member.substring(member.indexOf('(')).toCharArray())
            descriptor.append(LETTERS.containsKey(letter) ? Type.getDescriptor(LETTERS.get(letter)) : letter);
        return descriptor.toString();
    }

    private static void require(boolean condition, String expected) {
        if (!condition) throw new IllegalArgumentException("expected " + expected);
    }
}
