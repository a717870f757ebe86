/** Prints the system properties that its arguments name. */
public class Show {
    public static void main(String[] args) {
        for (String key : args) System.out.println(System.getProperty(key));
    }
}
