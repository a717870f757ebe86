import java.util.EnumSet;

/** Makes the library use reflection itself: for the constants of an enum, and for its providers of locales. */
public class Formatted {
    enum Size { SMALL, LARGE }

    public static void main(String[] args) {
        System.out.println(String.format("%.2f %s", 2.5, EnumSet.allOf(Size.class)));
    }
}
