import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** What programs do with virtual threads on every JDK that has them. */
public class VirtualThreads {
    static final ScopedValue<Integer> LEVEL = ScopedValue.newInstance();
    static final ThreadLocal<Integer> OWN = new ThreadLocal<>();

    public static void main(String[] args) throws Exception {
        keepIdentity();
        passMessages();
        contend();
        interrupt();
        trace();
        overflow();
        useSockets();
    }

    static Thread start(Callable<?> body) {
        return Thread.startVirtualThread(() -> {
            try {
                body.call();
            } catch (Exception e) {
                System.out.println("ended with " + e.getClass().getSimpleName());
            }
        });
    }

    static void joinAll(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void keepIdentity() throws InterruptedException {
        AtomicInteger right = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            int id = i;
            threads.add(Thread.startVirtualThread(() -> ScopedValue.where(LEVEL, id).run(() -> {
                Thread self = Thread.currentThread();
                OWN.set(id);
                for (int round = 0; round < 200; round++) {
                    Thread.yield();
                    if (Thread.currentThread() == self && OWN.get() == id && LEVEL.get() == id) right.incrementAndGet();
                }
            })));
        }
        joinAll(threads);
        System.out.println("kept their identity: " + right);
    }

    static void passMessages() throws InterruptedException {
        BlockingQueue<String> first = new ArrayBlockingQueue<>(1), last = first;
        for (int i = 0; i < 20; i++) {
            BlockingQueue<String> in = last, out = last = new ArrayBlockingQueue<>(1);
            start(() -> {
                while (true) out.put(Integer.toString(Integer.parseInt(in.take()) + 1));
            });
        }
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            first.put("" + i);
            sum += Integer.parseInt(last.take());
        }
        System.out.println("messages " + sum);
    }

    static int counter;

    static synchronized void count() {
        counter++;
    }

    static void contend() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            threads.add((i % 4 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> {
                for (int round = 0; round < 2000; round++) {
                    count();
                    synchronized (VirtualThreads.class) {
                        int before = counter;
                        if (round % 100 == 0) Thread.yield();
                        counter = before + 1;
                    }
                }
            }));
        }
        joinAll(threads);
        System.out.println("counted " + counter);
    }

    static void interrupt() throws InterruptedException {
        Object lock = new Object();
        List<Callable<?>> bodies = List.of(() -> {
            Thread.sleep(1_000_000);
            return null;
        }, () -> {
            synchronized (lock) {
                try {
                    lock.wait(1_000_000);
                } finally {
                    System.out.println("holds " + Thread.holdsLock(lock) + ", interrupted " + Thread.interrupted());
                }
            }
            return null;
        });
        for (Callable<?> body : bodies) {
            Thread thread = start(body);
            await(thread, Thread.State.TIMED_WAITING);
            thread.interrupt();
            thread.join();
        }
    }

    static String methods(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(frame -> frame.getModuleName() == null)
                .map(frame -> frame.getMethodName().replaceAll("\\$.*", "")).collect(Collectors.joining(" "));
    }

    static volatile boolean isSpinning, mayGoOn;

    static void parkThenSpin() {
        System.out.println("thrown: " + methods(new Throwable().getStackTrace()));
        System.out.println("walked: " + methods(StackWalker.getInstance().walk(
                frames -> frames.map(StackWalker.StackFrame::toStackTraceElement).toArray(StackTraceElement[]::new))));
        while (!mayGoOn) LockSupport.park();
        do isSpinning = true; while (mayGoOn);
    }

    static void trace() throws InterruptedException {
        Thread thread = Thread.startVirtualThread(VirtualThreads::parkThenSpin);
        await(thread, Thread.State.WAITING);
        System.out.println("parked: " + methods(thread.getStackTrace()));
        mayGoOn = true;
        LockSupport.unpark(thread);
        while (!isSpinning) Thread.sleep(1);
        System.out.println("running: " + methods(thread.getStackTrace()));
        System.out.println("seen in a carrier: " + Thread.getAllStackTraces().values().stream()
                .anyMatch(trace -> methods(trace).contains("parkThenSpin")));
        System.out.println("awaited by a carrier: " + Arrays.stream(ManagementFactory.getThreadMXBean().dumpAllThreads(true, false))
                .anyMatch(info -> info.getLockOwnerId() == thread.threadId()));
        mayGoOn = false;
        thread.join();
        System.out.println("ended: " + thread.getStackTrace().length);
    }

    static void bindDeeper() {
        ScopedValue.where(LEVEL, LEVEL.get() + 1).run(VirtualThreads::bindDeeper);
    }

    static void overflow() throws InterruptedException {
        Thread.startVirtualThread(() -> {
            ScopedValue.where(LEVEL, 7).run(() -> {
                try {
                    bindDeeper();
                } catch (StackOverflowError e) {
                    System.out.println("after an overflow the level is " + LEVEL.get());
                }
            });
            try {
                descend();
            } catch (StackOverflowError e) {
                System.out.println("and outside it is bound: " + LEVEL.isBound());
            }
        }).join();
    }

    static int descend() {
        return descend() + 1;
    }

    static void useSockets() throws IOException, InterruptedException {
        AtomicLong sum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        try (ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < 10; i++) {
                int sent = i;
                threads.add(start(() -> {
                    try (Socket socket = server.accept()) {
                        socket.getOutputStream().write(socket.getInputStream().read() * 2);
                    }
                    return null;
                }));
                threads.add(start(() -> {
                    try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
                        socket.getOutputStream().write(sent);
                        return sum.addAndGet(socket.getInputStream().read());
                    }
                }));
            }
            joinAll(threads);
        }
        System.out.println("echoed " + sum);
    }
}
