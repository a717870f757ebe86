import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;

/** The error for default methods that conflict lists them in the order in which the class names their interfaces. */
public class BadConflictingDefaults {
    interface A { default void run() {} }

    interface B { default void run() {} }

    interface C { default void run() {} }

    static abstract class Base { abstract void call(); }

    /** javac refuses to write such a class. */
    static byte[] implementing(String letters) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        int classes = 2 + letters.length();
        out.writeLong(0xCAFEBABE_0000_0034L);
        out.writeShort(1 + 2 * classes + 6);
        for (int i = 0; i < classes; i++) {
            out.writeByte(1);
            out.writeUTF(i == 0 ? letters : i == 1 ? "BadConflictingDefaults$Base" : "BadConflictingDefaults$" + letters.charAt(i - 2));
            out.writeByte(7);
            out.writeShort(1 + 2 * i);
        }
        int text = 1 + 2 * classes;
        for (String name : new String[] {"run", "()V", "call", "Code"}) {
            out.writeByte(1);
            out.writeUTF(name);
        }
        out.writeByte(12);
        out.writeInt(text << 16 | text + 1);
        out.writeByte(10);
        out.writeInt(2 << 16 | text + 4);
        for (int word : new int[] {0x21, 2, 4, letters.length()}) out.writeShort(word);
        for (int i = 2; i < classes; i++) out.writeShort(2 + 2 * i);
        // No fields, and one method: public void call() { run(); }
        for (int word : new int[] {0, 1, 1, text + 2, text + 1, 1, text + 3, 0, 17, 1, 1, 0, 5, 0x2AB6, text + 5})
            out.writeShort(word);
        out.writeByte(0xB1);
        out.write(new byte[6]);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (String letters : new String[] {"AB", "BA", "CAB", "BCA"}) {
            Class<?> type = MethodHandles.lookup().defineClass(implementing(letters));
            try {
                Object receiver = ((sun.misc.Unsafe) field.get(null)).allocateInstance(type);
                ((Base) receiver).call();
            } catch (IncompatibleClassChangeError e) {
                System.out.println(letters + ": " + e.getMessage());
            }
        }
    }
}
