import java.lang.management.*;
import java.util.*;

/** The thread bean answers for the threads that it is asked about, in that order, among many that share a monitor. */
public class ManagementCrowd {
    static final com.sun.management.ThreadMXBean bean =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final Object gate = new Object();

    public static void main(String[] args) throws Exception {
        Thread ended = new Thread(() -> {});
        ended.start();
        ended.join();
        Thread[] crowd = new Thread[200];
        synchronized (gate) {
            for (int i = 0; i < crowd.length; i++) {
                crowd[i] = new Thread(() -> { synchronized (gate) {} }, "waiter " + i);
                crowd[i].start();
            }
            for (Thread thread : crowd) {
                ThreadInfo info;
                while (!"main".equals((info = bean.getThreadInfo(thread.getId())).getLockOwnerName())) Thread.sleep(1);
                if (!info.getThreadName().equals(thread.getName())) System.out.println("wrong thread " + info);
            }
            long[] ids = {crowd[7].getId(), ended.getId(), crowd[3].getId(), crowd[7].getId(), Long.MAX_VALUE};
            for (ThreadInfo info : bean.getThreadInfo(ids, 1)) describe(info);
            for (ThreadInfo info : bean.getThreadInfo(ids, true, true, 1)) describe(info);
            System.out.println(Arrays.stream(bean.getThreadCpuTime(ids)).mapToObj(time -> time >= 0).toList());
            System.out.println(Arrays.stream(bean.getThreadAllocatedBytes(ids)).mapToObj(size -> size >= 0).toList());
        }
        for (Thread thread : crowd) thread.join();
    }

    static void describe(ThreadInfo info) {
        System.out.println(info == null ? "none"
                : info.getThreadName() + " " + info.getThreadState() + " by " + info.getLockOwnerName() + ", "
                        + info.getStackTrace().length + " frame");
    }
}
