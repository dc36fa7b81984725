/* It is in Jazzer's package so that it can run one input, and so that Jazzer neither instruments it
 * nor shows its frames. */
package com.code_intelligence.jazzer.driver;

import com.code_intelligence.jazzer.third_party.org.objectweb.asm.ClassReader;
import com.code_intelligence.jazzer.third_party.org.objectweb.asm.ClassVisitor;
import com.code_intelligence.jazzer.third_party.org.objectweb.asm.ClassWriter;
import com.code_intelligence.jazzer.third_party.org.objectweb.asm.MethodVisitor;
import com.code_intelligence.jazzer.third_party.org.objectweb.asm.Opcodes;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.Set;
import sun.misc.Signal;

/**
 * Adds two things to Jazzer: a record of the code that inputs run, and a loop that runs given
 * inputs in the place of libFuzzer. src/runner/external_probe.h describes that loop's protocol.
 */
public final class FuzzgateAgent {
  private static final String PACKAGE = "com/code_intelligence/jazzer/driver/";
  private static final int ABORTED = 134;

  private static Instrumentation instrumentation;
  private static FuzzgateClasses classes;
  private static FuzzgateRecord record;

  /** Hands the instrumentation to Jazzer, which would otherwise attach through a socket in /tmp. */
  public static void premain(String arguments, Instrumentation given) throws Exception {
    instrumentation = given;
    classes = new FuzzgateClasses();
    classes.instrumentDependenciesUnderTest();
    Class<?> installer;
    try {
      installer =
          Class.forName("com.code_intelligence.jazzer.third_party.net.bytebuddy.agent.Installer");
    } catch (ClassNotFoundException beforeItWasShaded) {
      installer = Class.forName("net.bytebuddy.agent.Installer");
    }
    installer.getMethod("premain", String.class, Instrumentation.class).invoke(null, "", given);
    given.addTransformer(
        new ClassFileTransformer() {
          @Override
          public byte[] transform(
              ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
            return (PACKAGE + "FuzzTargetRunner").equals(name) ? addCalls(code) : null;
          }
        });
  }

  private static byte[] addCalls(byte[] code) {
    ClassReader reader = new ClassReader(code);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String type, String signature, String[] exceptions) {
            MethodVisitor next = super.visitMethod(access, name, type, signature, exceptions);
            return addCalls(name + type, next);
          }
        },
        0);
    return writer.toByteArray();
  }

  private static MethodVisitor addCalls(String method, MethodVisitor next) {
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitCode() {
        super.visitCode();
        if (method.equals("startLibFuzzer([[B)I")) call("beforeInputs");
      }

      @Override
      public void visitInsn(int opcode) {
        if (opcode == Opcodes.IRETURN && method.equals("runOne(JI)I")) call("afterInput");
        super.visitInsn(opcode);
      }

      private void call(String name) {
        visitMethodInsn(Opcodes.INVOKESTATIC, PACKAGE + "FuzzgateAgent", name, "()V", false);
      }
    };
  }

  static void beforeInputs() throws Exception {
    record = new FuzzgateRecord(instrumentation, classes);
    if (Boolean.getBoolean("fuzzgate.serve")) serve();
  }

  static void afterInput() throws Exception {
    record.noteInput();
  }

  private static void serve() throws Exception {
    /* The harness may have replaced System.err, and must not take requests from System.in. */
    PrintStream marks = new PrintStream(new FileOutputStream(FileDescriptor.err), true, "UTF-8");
    BufferedReader requests =
        new BufferedReader(new InputStreamReader(new FileInputStream(FileDescriptor.in), "UTF-8"));
    System.setIn(new ByteArrayInputStream(new byte[0]));
    Signal.handle(
        new Signal("ABRT"),
        signal -> {
          ExceptionUtils.dumpAllStackTraces();
          Runtime.getRuntime().halt(ABORTED);
        });
    /* Jazzer adds a token here for each finding, and is silent about one that is here already. */
    Set<?> findings = (Set<?>) field(FuzzTargetRunner.class, "ignoredTokens");
    for (String list; (list = requests.readLine()) != null; ) {
      findings.clear();
      for (String path : Files.readAllLines(Paths.get(list))) {
        byte[] input = Files.readAllBytes(Paths.get(path));
        marks.println("Running: " + path);
        FuzzTargetRunner.runOne(input);
        if (!findings.isEmpty()) break;
        marks.println("Executed " + path);
      }
      record.noteTrial();
      marks.println("Finished " + list);
    }
    System.exit(0);
  }

  static Object field(Class<?> owner, String name) throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(null);
  }
}
