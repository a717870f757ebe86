import java.util.Random;

/** Has native code read and write fields, short arrays and short strings, through local references. */
public final class JniSmallData implements Workload {
    private static final int PASSES = 100;

    private static final class Account {
        long balance;
        int visits;
        String label;
        int[] history;
    }

    static {
        System.loadLibrary("natives");
        findFields(Account.class);
    }

    private final Account[] accounts = new Account[1000];
    private final int passes;

    public JniSmallData(int scale, long seed) {
        Random random = new Random(seed);
        passes = PASSES * scale;
        for (int i = 0; i < accounts.length; i++) {
            accounts[i] = new Account();
            accounts[i].label = (i % 8 == 0 ? "caf\u00e9 " : "account ") + random.nextInt();
            accounts[i].history = random.ints(16 + random.nextInt(16)).toArray();
        }
    }

    private static native void findFields(Class<?> account);
    private static native String visit(Account[] accounts, int index);

    @Override
    public long run() {
        long checksum = 0;
        for (int i = 0; i < passes * accounts.length; i++) {
            checksum += visit(accounts, i % accounts.length).length();
        }
        for (Account account : accounts) {
            checksum = checksum * 31 + account.balance + account.visits;
            account.balance = account.visits = 0;
        }
        return checksum;
    }
}
