import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/**
 * Writes classes that each stretch one dimension of the class file format. The arguments are a folder, and a
 * percentage of the largest size. Each is an IntUnaryOperator, for {@link Extremes} to run.
 */
public class ExtremeClasses {
    static final int ICONST_1 = 0x04, SIPUSH = 0x11, LDC_W = 0x13, ILOAD = 0x15, ILOAD_0 = 0x1a, ILOAD_1 = 0x1b,
            ALOAD_0 = 0x2a, ISTORE = 0x36, ISTORE_1 = 0x3c, POP = 0x57, DUP = 0x59, IADD = 0x60, IMUL = 0x68,
            IDIV = 0x6c, IREM = 0x70, IAND = 0x7e, IXOR = 0x82, IINC = 0x84, IFEQ = 0x99, IFNE = 0x9a, GOTO = 0xa7,
            TABLESWITCH = 0xaa, LOOKUPSWITCH = 0xab, IRETURN = 0xac, GETSTATIC = 0xb2, PUTSTATIC = 0xb3,
            GETFIELD = 0xb4, PUTFIELD = 0xb5, INVOKEVIRTUAL = 0xb6, INVOKESTATIC = 0xb8, INVOKEINTERFACE = 0xb9,
            INSTANCEOF = 0xc1, WIDE = 0xc4;
    static final int PUBLIC = ClassBytes.PUBLIC, STATIC = ClassBytes.STATIC, ABSTRACT = ClassBytes.ABSTRACT;
    static final String OBJECT = "java/lang/Object", UNARY = "(I)I";

    static final List<ClassBytes> classes = new ArrayList<>();
    static int percent;

    static int scaled(int most) {
        return most * percent / 100;
    }

    static ClassBytes newClass(String name, String parent, String... interfaces) {
        classes.add(new ClassBytes(PUBLIC, name, parent, interfaces));
        return classes.get(classes.size() - 1);
    }

    static ClassBytes newInterface(String name, String... parents) {
        classes.add(new ClassBytes(PUBLIC | ABSTRACT | ClassBytes.INTERFACE, name, OBJECT, parents));
        return classes.get(classes.size() - 1);
    }

    static ClassBytes operator(String name, String parent) {
        return newClass(name, parent, "java/util/function/IntUnaryOperator");
    }

    /** The body changes local 1, which is then the result. */
    static void define(ClassBytes klass, String name, Consumer<ClassBytes.Code> body) {
        klass.method(PUBLIC, name, UNARY, body.andThen(code -> code.u1(ILOAD_1, IRETURN)));
    }

    static void apply(ClassBytes klass, Consumer<ClassBytes.Code> body) {
        define(klass, "applyAsInt", body);
    }

    static void repeat(ClassBytes klass, int count, ObjIntConsumer<ClassBytes.Code> step) {
        apply(klass, code -> {
            for (int i = 0; i < count; i++) step.accept(code, i);
        });
    }

    static void adder(ClassBytes klass, String name, int amount) {
        define(klass, name, code -> code.u1(IINC, 1, amount));
    }

    static void call(ClassBytes klass, ClassBytes.Code code, String method) {
        code.u1(ALOAD_0, ILOAD_1, INVOKEVIRTUAL).u2(klass.member(10, klass.name, method, UNARY)).u1(ISTORE_1);
    }

    static void callInterface(ClassBytes klass, ClassBytes.Code code, String holder, String method) {
        code.u1(ALOAD_0, ILOAD_1, INVOKEINTERFACE).u2(klass.member(11, holder, method, UNARY)).u1(2, 0, ISTORE_1);
    }

    static void branch(ClassBytes.Code code, int i) {
        code.u1(ILOAD_1, SIPUSH).u2(1 << i % 7).u1(IAND, IFEQ).u2(6).u1(IINC, 1, i);
        code.target(code.size());
    }

    static void longMethods() {
        repeat(operator("Straight", OBJECT), scaled(10_900), (code, i) ->
                code.u1(ILOAD_1, SIPUSH).u2(i * 2 + 1).u1(i % 2 == 0 ? IMUL : IXOR, ISTORE_1));
        repeat(operator("Branches", OBJECT), scaled(5_950), ExtremeClasses::branch);
        repeat(operator("Loops", OBJECT), scaled(5_950), (code, i) -> {
            code.target(code.size());
            code.u1(IINC, 1, i | 1, ILOAD_1, SIPUSH).u2(3).u1(IAND, IFNE).u2(-8);
        });
        apply(operator("NestedLoops", OBJECT), code -> {
            int depth = scaled(3_200);
            for (int i = 0; i < depth; i++) {
                code.target(code.size());
                code.u1(IINC, 1, 1);
            }
            for (int i = depth - 1; i >= 0; i--) {
                code.u1(IINC, 1, 1, ILOAD_1, IFEQ);
                code.u2(3 * i - code.size() + 1);
            }
        });
        ClassBytes calls = operator("Calls", OBJECT);
        adder(calls, "next", 3);
        repeat(calls, scaled(10_900), (code, i) -> call(calls, code, "next"));
    }

    static void switchOf(String name, int opcode, int count) {
        apply(operator(name, OBJECT), code -> {
            code.u1(ILOAD_1, SIPUSH).u2(count).u1(IREM, opcode, 0, 0);
            int origin = 5, first = code.size() + (opcode == TABLESWITCH ? 12 + 4 * count : 8 + 8 * count);
            code.u4(first + 5 * count - origin);
            if (opcode == TABLESWITCH) code.u4(0, count - 1);
            else code.u4(count);
            for (int i = 0; i < count; i++) {
                if (opcode == LOOKUPSWITCH) code.u4(3 * i);
                code.u4(first + 5 * i - origin);
            }
            for (int i = 0; i < count; i++) {
                code.target(code.size());
                code.u1(IINC, 1, i, ILOAD_1, IRETURN);
            }
            code.target(code.size());
        });
    }

    static void divide(ClassBytes.Code code) {
        code.u1(ICONST_1, ILOAD_1, SIPUSH).u2(1023).u1(IAND, IDIV, POP, IINC, 1, 2);
    }

    static void handlers() {
        repeat(operator("Handlers", OBJECT), scaled(3_600), (code, i) -> {
            int start = code.size();
            divide(code);
            code.u1(GOTO).u2(7);
            code.handler(start, code.size(), code.size(), "java/lang/ArithmeticException");
            code.u1(POP, IINC, 1, 3);
            code.target(code.size());
        });
        apply(operator("NestedHandlers", OBJECT), code -> {
            int count = scaled(3_600);
            for (int i = 0; i < count; i++) divide(code);
            int end = code.size();
            code.u1(ILOAD_1, IRETURN);
            for (int i = count - 1; i >= 0; i--) {
                code.handler(end / count * i, end, code.size(), "java/lang/ArithmeticException");
                code.u1(POP, IINC, 1, i, ILOAD_1, IRETURN);
            }
            code.target(code.size());
        });
    }

    static void frames() {
        apply(operator("Locals", OBJECT), code -> {
            int count = scaled(5_900);
            code.maxLocals = scaled(65_535);
            for (int i = 0; i < count; i++) code.u1(ILOAD_1, WIDE, ISTORE).u2(code.maxLocals - 1 - 11 * i);
            code.u1(ILOAD_1);
            for (int i = 0; i < count; i++) code.u1(WIDE, ILOAD).u2(code.maxLocals - 1 - 11 * i).u1(IADD);
            code.u1(ISTORE_1);
        });
        repeat(operator("LocalsAndBranches", OBJECT), scaled(4_000), (code, i) -> {
            code.maxLocals = scaled(65_535);
            code.u1(ILOAD_1, WIDE, ISTORE).u2(code.maxLocals - 1 - i);
            branch(code, i);
        });
        apply(operator("Operands", OBJECT), code -> {
            code.maxStack = scaled(32_000);
            for (int i = 0; i < code.maxStack; i++) code.u1(ILOAD_1);
            for (int i = 1; i < code.maxStack; i++) code.u1(IADD);
            code.u1(ISTORE_1);
        });
        ClassBytes arguments = operator("Arguments", OBJECT);
        int count = scaled(255);
        String descriptor = "(" + "I".repeat(count) + ")I";
        arguments.method(STATIC, "mix", descriptor, code -> {
            code.maxLocals = count;
            code.u1(ILOAD_0);
            for (int i = 1; i < count; i++) code.u1(SIPUSH).u2(31).u1(IMUL, ILOAD, i, IADD);
            code.u1(IRETURN);
        });
        apply(arguments, code -> {
            code.maxStack = count;
            for (int i = 0; i < count; i++) code.u1(ILOAD_1, IINC, 1, i);
            code.u1(INVOKESTATIC).u2(arguments.member(10, "Arguments", "mix", descriptor)).u1(ISTORE_1);
        });
    }

    /** Spreads more steps than one method can hold over several. */
    static void spread(ClassBytes klass, int count, ObjIntConsumer<ClassBytes.Code> step) {
        int parts = 8;
        for (int part = 0; part < parts; part++) {
            int first = part;
            define(klass, "part" + part, code -> {
                for (int i = first; i < count; i += parts) step.accept(code, i);
            });
        }
        repeat(klass, parts, (code, i) -> call(klass, code, "part" + i));
    }

    static void constants() {
        ClassBytes numbers = operator("Numbers", OBJECT), strings = operator("Strings", OBJECT);
        spread(numbers, scaled(65_000), (code, i) ->
                code.u1(ILOAD_1, LDC_W).u2(numbers.integer(i * 7919)).u1(i % 3 == 0 ? IXOR : IADD, ISTORE_1));
        int hashCode = strings.member(10, "java/lang/String", "hashCode", "()I");
        spread(strings, scaled(32_500), (code, i) ->
                code.u1(ILOAD_1, LDC_W).u2(strings.string("s" + i)).u1(INVOKEVIRTUAL).u2(hashCode).u1(IADD, ISTORE_1));
    }

    static void fields() {
        int count = scaled(65_000);
        ClassBytes holder = newClass("FieldHolder", OBJECT), fields = operator("Fields", "FieldHolder");
        ClassBytes staticHolder = newClass("StaticHolder", OBJECT), statics = operator("Statics", "StaticHolder");
        for (int i = 0; i < count; i++) {
            String type = i % 4 == 0 ? "I" : i % 4 == 1 ? "J" : i % 4 == 2 ? "B" : "Ljava/lang/Object;";
            holder.field(PUBLIC, "f" + i, type);
            staticHolder.field(PUBLIC | STATIC, "f" + i, type);
        }
        spread(fields, count / 4, (code, i) -> {
            int field = fields.member(9, "Fields", "f" + 4 * i, "I");
            code.u1(ILOAD_1, ALOAD_0, GETFIELD).u2(field).u1(IADD, ISTORE_1, ALOAD_0, ILOAD_1, PUTFIELD).u2(field);
        });
        spread(statics, count / 4, (code, i) -> {
            int field = statics.member(9, "Statics", "f" + 4 * i, "I");
            code.u1(ILOAD_1, GETSTATIC).u2(field).u1(IADD, DUP, ISTORE_1, PUTSTATIC).u2(field);
        });
    }

    static void methods() {
        int count = scaled(65_000);
        ClassBytes wide = newInterface("Wide"), base = newClass("Base", OBJECT, "Wide");
        ClassBytes overrider = newClass("Overrider", "Base"), methods = operator("Methods", "Overrider");
        for (int i = 0; i < count; i++) {
            wide.method(PUBLIC | ABSTRACT, "m" + i, UNARY, null);
            adder(base, "m" + i, 1);
            adder(overrider, "m" + i, i);
        }
        spread(methods, count / 4, (code, i) -> {
            if (i % 2 == 0) call(methods, code, "m" + 4 * i);
            else callInterface(methods, code, "Wide", "m" + 4 * i);
        });
    }

    static void hierarchies() {
        int count = scaled(1_000);
        String[] faces = new String[count];
        for (int i = 0; i < count; i++) {
            ClassBytes level = newClass("Level" + i, i == 0 ? OBJECT : "Level" + (i - 1));
            level.field(PUBLIC, "f" + i, "I");
            adder(level, "m" + i, i);
            adder(i == 0 ? newInterface("Step0") : newInterface("Step" + i, "Step" + (i - 1)), "m" + i, i);
            adder(newInterface(faces[i] = "Face" + i), "m" + i, i);
        }
        ClassBytes deep = operator("Deep", "Level" + (count - 1));
        repeat(deep, count, (code, i) -> {
            call(deep, code, "m" + i);
            code.u1(ILOAD_1, ALOAD_0, INSTANCEOF).u2(deep.type("Level" + i)).u1(IADD, ISTORE_1);
        });
        newClass("Stepped", OBJECT, "Step" + (count - 1));
        newClass("Faced", OBJECT, faces);
        ClassBytes steps = operator("DeepInterfaces", "Stepped"), many = operator("Interfaces", "Faced");
        repeat(steps, count, (code, i) -> callInterface(steps, code, "Step" + i, "m" + i));
        repeat(many, count, (code, i) -> callInterface(many, code, "Face" + i, "m" + i));
    }

    public static void main(String[] args) throws IOException {
        percent = Integer.parseInt(args[1]);
        longMethods();
        switchOf("TableSwitch", TABLESWITCH, scaled(7_200));
        switchOf("LookupSwitch", LOOKUPSWITCH, scaled(5_000));
        handlers();
        frames();
        constants();
        fields();
        methods();
        hierarchies();
        Path folder = Files.createDirectories(Path.of(args[0]));
        for (ClassBytes klass : classes) klass.save(folder);
    }
}
