import java.lang.reflect.*;

/** Calls a native that the library never calls on kiln. */
public class Unwritten {
    public static void main(String[] args) throws Exception {
        Method method = Class.forName("jdk.internal.misc.CDS").getDeclaredMethod("dumpClassList", String.class);
        method.setAccessible(true);
        try {
            method.invoke(null, "classes.txt");
        } catch (InvocationTargetException e) {
            System.out.println(e.getCause());
        }
    }
}
