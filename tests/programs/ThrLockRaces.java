import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** Races the release of a monitor with threads that start to wait for it, and with threads that hash its object. */
public class ThrLockRaces {
    static final class Cell {
        int count;
    }

    static void inParallel(Runnable... tasks) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (Runnable task : tasks) threads.add(new Thread(task));
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join();
    }

    /** Each cell is locked once by each thread, so a wake-up that is lost is never made good by a later release. */
    static void lastReleaseWakes() throws InterruptedException {
        Cell[] cells = new Cell[2000];
        for (int i = 0; i < cells.length; i++) cells[i] = new Cell();
        Runnable visitor = () -> {
            for (int i = 0; i < cells.length; i++) {
                synchronized (cells[i]) {
                    for (long end = System.nanoTime() + i * 10L; System.nanoTime() < end; ) Thread.onSpinWait();
                    cells[i].count++;
                }
            }
        };
        inParallel(visitor, visitor, visitor);
        int total = 0;
        for (Cell cell : cells) total += cell.count;
        System.out.println("visits " + total);
    }

    static void hashesSurviveReleases() throws InterruptedException {
        AtomicReference<Cell> current = new AtomicReference<>(new Cell());
        AtomicInteger changed = new AtomicInteger();
        inParallel(() -> {
            for (Cell cell; (cell = current.get()) != null; ) {
                synchronized (cell) {
                    cell.count++;
                }
            }
        }, () -> {
            Cell[] cells = new Cell[20_000];
            int[] hashes = new int[cells.length];
            for (int i = 0; i < cells.length; i++) {
                current.set(cells[i] = new Cell());
                for (int spin = 0; spin < i % 32; spin++) Thread.onSpinWait();
                hashes[i] = cells[i].hashCode();
            }
            current.set(null);
            for (int i = 0; i < cells.length; i++) {
                synchronized (cells[i]) {
                    if (hashes[i] == 0 || hashes[i] != cells[i].hashCode()) changed.incrementAndGet();
                }
            }
        });
        System.out.println("changed hashes " + changed);
    }

    public static void main(String[] args) throws InterruptedException {
        lastReleaseWakes();
        hashesSurviveReleases();
    }
}
