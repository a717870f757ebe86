import java.lang.reflect.Field;

/** Prints how strings are stored, and how much padding comes before a field of the JDK that is marked Contended. */
public class Layouts {
    static int bytesOf(String text) throws Exception {
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        return ((byte[]) value.get(text)).length;
    }

    public static void main(String[] args) throws Exception {
        String joined = "hello" + Layouts.class.getName();
        System.out.printf("bytes of a literal %d, of a class name %d, of a joined string %d, interned %b%n",
                bytesOf("hello"), bytesOf(Layouts.class.getName()), bytesOf(joined), "helloLayouts" == joined.intern());
        Field cellValue = Class.forName("java.util.concurrent.atomic.Striped64$Cell").getDeclaredField("value");
        long offset = Crash.UNSAFE.objectFieldOffset(cellValue);
        System.out.println("padding " + (offset - offset % 64));
    }
}
