package kiln.jshell;

import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jdk.jshell.execution.RemoteExecutionControl;
import jdk.jshell.execution.StreamingExecutionControl;
import jdk.jshell.execution.Util;
import jdk.jshell.spi.ExecutionControl;
import jdk.jshell.spi.ExecutionControlProvider;
import jdk.jshell.spi.ExecutionEnv;

/** Runs jshell's snippets in another process, as its usual engine does, but without a debugger's agent there. */
public final class ProcessEngine implements ExecutionControlProvider {
    private static final int CONNECT_MILLIS = 60_000;

    /** For the service loader. */
    public ProcessEngine() {}

    @Override
    public String name() {
        return "kiln";
    }

    @Override
    public ExecutionControl generate(ExecutionEnv env, Map<String, String> parameters) throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            listener.setSoTimeout(CONNECT_MILLIS);
            Process process = start(env.extraRemoteVMOptions(), listener.getLocalPort());
            // A process that refuses its options never connects.
            process.onExit().thenRun(() -> closeQuietly(listener));
            try {
                Socket socket = listener.accept();
                return Util.remoteInputOutput(socket.getInputStream(), socket.getOutputStream(),
                        Map.of("out", env.userOut(), "err", env.userErr()), Map.of("in", env.userIn()),
                        (in, out) -> new Control(env, process, out, in));
            } catch (IOException e) {
                process.destroyForcibly();
                throw e;
            }
        }
    }

    private static Process start(List<String> options, int port) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of(RemoteExecutionControl.class.getName(), Integer.toString(port)));
        return new ProcessBuilder(command).inheritIO().redirectInput(ProcessBuilder.Redirect.PIPE).start();
    }

    private static void closeQuietly(ServerSocket listener) {
        try {
            listener.close();
        } catch (IOException e) {
            // Accepting then ends by its timeout.
        }
    }

    private static final class Control extends StreamingExecutionControl {
        private final Process process;

        Control(ExecutionEnv env, Process process, ObjectOutput out, ObjectInput in) {
            super(out, in);
            this.process = process;
            process.onExit().thenRun(env::closeDown);
        }

        /** Refusing makes jshell define a new class in its place. */
        @Override
        public void redefine(ClassBytecodes[] classes) throws NotImplementedException {
            throw new NotImplementedException("kiln cannot redefine a class");
        }

        /** Only a debugger could stop one thread, so the process goes, and jshell starts another. */
        @Override
        public void stop() {
            process.destroyForcibly();
        }

        @Override
        public void close() {
            super.close();
            process.destroy();
        }
    }
}
