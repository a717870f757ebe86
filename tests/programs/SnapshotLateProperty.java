import java.util.Locale;

/** A property that the program sets before a saved class is needed counts, as it would for the initializer. */
public class SnapshotLateProperty {
    public static void main(String[] args) {
        System.setProperty("java.locale.providers", "SPI");
        // Without the JDK's own data, every locale gets the root's symbols.
        System.out.println(String.format(Locale.GERMANY, "%,.2f", 1234.5));
    }
}
