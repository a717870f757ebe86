import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Passes a baton round a ring of virtual threads with park and unpark, and has them yield, some from deep calls. */
public final class VirtualRelay implements Workload {
    private static final int LAPS = 1500;
    private static final int TEAM = 16;

    private final long[] inputs;
    private final Thread[] team = new Thread[TEAM];
    private final int laps;
    private volatile int turn;
    private long baton;

    public VirtualRelay(int scale, long seed) {
        inputs = new Random(seed).longs(1000).toArray();
        laps = LAPS * scale;
    }

    private void runLeg(int position, int depth) {
        if (depth > 0) {
            runLeg(position, depth - 1);
            return;
        }
        for (int lap = 0; lap < laps; lap++) {
            int mine = lap * TEAM + position;
            while (turn != mine) {
                LockSupport.park(this);
            }
            baton = baton * 31 + inputs[mine % inputs.length];
            turn = mine + 1;
            LockSupport.unpark(team[(position + 1) % TEAM]);
        }
        for (int lap = 0; lap < laps; lap++) {
            Thread.yield();
        }
    }

    @Override
    public long run() throws InterruptedException {
        baton = turn = 0;
        for (int i = 0; i < TEAM; i++) {
            int position = i;
            team[i] = Thread.ofVirtual().unstarted(() -> runLeg(position, position % 4 == 0 ? 200 : 0));
        }
        for (Thread thread : team) {
            thread.start();
        }
        for (Thread thread : team) {
            thread.join();
        }
        return baton;
    }
}
