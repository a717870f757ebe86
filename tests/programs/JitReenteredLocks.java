/**
 * A synchronized method that is inlined under its own lock holds that lock when it deoptimizes, throws, collects or
 * waits, and its caller still holds it afterwards.
 */
public class JitReenteredLocks {
    static final int CALLS = 60_000;
    static int tickets;
    static Object kept;

    static final class Account {
        long balance;
        boolean isAnswered;

        synchronized void add(int amount, Account other) {
            balance += amount;
            if (amount == CALLS - 500) throw new IllegalStateException("late");
            if (amount % 1000 == 7) throw new IllegalArgumentException("often");
            if (amount == CALLS - 400) collect();
            if (amount == CALLS - 300) awaitAnswer();
            if (amount == CALLS - 200) kept = this;
            synchronized (other) {
                other.note(amount);
                note(amount);
            }
        }

        synchronized void note(int amount) {
            if (amount == CALLS - 100) expectHeld(this, true);
            balance ^= amount & 3;
        }

        synchronized int addTwice(int amount, Account other) {
            int failures = 0;
            for (int i = 0; i < 2; i++) {
                try {
                    add(amount, other);
                } catch (IllegalStateException | IllegalArgumentException e) {
                    failures++;
                }
                expectHeld(this, true);
            }
            return failures;
        }

        // The other thread gets in only if waiting gives up every entry.
        void awaitAnswer() {
            isAnswered = false;
            new Thread(this::answer).start();
            try {
                while (!isAnswered) wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        synchronized void answer() {
            isAnswered = true;
            notifyAll();
        }
    }

    static void collect() {
        System.gc();
    }

    static void expectHeld(Object lock, boolean isHeld) {
        if (Thread.holdsLock(lock) != isHeld) throw new AssertionError(isHeld ? "left too early" : "never left");
    }

    static synchronized int nextTicket(int call) {
        if (call == CALLS - 50) JitReenteredLocks.class.notify();
        return tickets++;
    }

    static synchronized int twoTickets(int call) {
        return nextTicket(call) + nextTicket(call);
    }

    // Until the rare call, no lock here needs an object.
    static long unshared(int call) {
        Account account = new Account();
        synchronized (account) {
            account.note(call);
            return account.balance;
        }
    }

    static long run(Account account, Account other) {
        long sum = 0;
        for (int call = 0; call < CALLS; call++) {
            sum += account.addTwice(call, call % 16 == 0 ? account : other) + twoTickets(call) + unshared(call);
            expectHeld(account, false);
            expectHeld(other, false);
        }
        expectHeld(JitReenteredLocks.class, false);
        return sum;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            Account account = new Account(), other = new Account();
            System.out.println(run(account, other) + " " + account.balance + " " + other.balance + " " + (kept == account));
        }
    }
}
