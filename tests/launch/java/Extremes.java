import java.util.function.IntUnaryOperator;

/** Calls classes from {@link ExtremeClasses}. The arguments are the number of calls, and then their names. */
public class Extremes {
    public static void main(String[] args) throws Exception {
        int calls = Integer.parseInt(args[0]);
        for (int i = 1; i < args.length; i++) {
            var operator = (IntUnaryOperator) Class.forName(args[i]).getConstructor().newInstance();
            int checksum = 0;
            for (int call = 1; call <= calls; call++) checksum = 31 * checksum + operator.applyAsInt(call);
            System.gc();
            System.out.println(args[i] + " " + checksum);
        }
    }
}
