package com.code_intelligence.jazzer.driver;

import com.code_intelligence.jazzer.instrumentor.CoverageRecorder;
import com.code_intelligence.jazzer.third_party.org.jacoco.core.analysis.CoverageBuilder;
import com.code_intelligence.jazzer.third_party.org.jacoco.core.analysis.IClassCoverage;
import com.code_intelligence.jazzer.third_party.org.jacoco.core.analysis.ICounter;
import com.code_intelligence.jazzer.third_party.org.jacoco.core.analysis.IMethodCoverage;
import com.code_intelligence.jazzer.utils.ClassNameGlobber;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import sun.misc.Unsafe;

/** Writes the record that src/coverage/code_record.h describes. Class names have slashes. */
final class FuzzgateRecord {
  private final Instrumentation instrumentation;
  private final FuzzgateClasses classes;
  private final Path file = Paths.get(System.getProperty("fuzzgate.record"));
  private final Class<?> counters =
      Class.forName("com.code_intelligence.jazzer.runtime.CoverageMap");
  private final Map<?, ?> instrumented =
      (Map<?, ?>) FuzzgateAgent.field(CoverageRecorder.class, "instrumentedClassInfo");

  private final TreeMap<Integer, String> byFirstCounter = new TreeMap<>();
  private final Set<String> written = new HashSet<>();
  private int classesIndexed = -1;
  private long inputs;
  private boolean watching = !Boolean.getBoolean("fuzzgate.lines");

  FuzzgateRecord(Instrumentation instrumentation, FuzzgateClasses classes) throws Exception {
    this.classes = classes;
    this.instrumentation = instrumentation;
    /* What the setup has run says nothing about inputs. */
    ((Unsafe) FuzzgateAgent.field(counters, "UNSAFE"))
        .setMemory(
            (Long) FuzzgateAgent.field(counters, "countersAddress"),
            (Integer) FuzzgateAgent.field(counters, "currentNumCounters"),
            (byte) 0);
  }

  private void write(char letter, String name) throws IOException {
    String line = letter + name.replace('/', '.') + "\n";
    if (written.add(line))
      Files.write(file, line.getBytes(StandardCharsets.UTF_8), StandardOpenOption.APPEND);
  }

  private void indexClasses() throws Exception {
    classesIndexed = instrumented.size();
    for (Map.Entry<?, ?> entry : new ArrayList<>(instrumented.entrySet())) {
      Field first = entry.getValue().getClass().getDeclaredField("initialEdgeId");
      first.setAccessible(true);
      byFirstCounter.put(first.getInt(entry.getValue()), (String) entry.getKey());
    }
  }

  private void noteUninstrumented() throws IOException {
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      CodeSource source = loaded.getProtectionDomain().getCodeSource();
      String name = loaded.getName().replace('.', '/');
      if (source != null
          && String.valueOf(source.getLocation()).startsWith("file:")
          && !loaded.isArray()
          && !loaded.isSynthetic()
          && !loaded.isInterface()
          && classes.isUnderTest(name)
          && !instrumented.containsKey(name)) write('F', name);
    }
  }

  @SuppressWarnings("unchecked")
  private Set<Integer> raisedCounters() throws ReflectiveOperationException {
    return (Set<Integer>) counters.getMethod("getCoveredIds").invoke(null);
  }

  /** It costs nothing once an input has run the code under test. */
  void noteInput() throws Exception {
    if (!watching) return;
    boolean hasNewClasses = classesIndexed != instrumented.size();
    if (hasNewClasses) indexClasses();
    for (int counter : raisedCounters()) {
      Map.Entry<Integer, String> owner = byFirstCounter.floorEntry(counter);
      if (owner != null && classes.isUnderTest(owner.getValue())) {
        write('R', owner.getValue());
        watching = false;
        return;
      }
    }
    write('H', classes.harness);
    if (!classes.project.isEmpty()) write('N', classes.project.first());
    if (hasNewClasses || Long.bitCount(++inputs) == 1) noteUninstrumented();
  }

  void noteTrial() throws Exception {
    if (!Boolean.getBoolean("fuzzgate.lines")) return;
    CoverageRecorder.INSTANCE.setClassNameGlobber(
        new ClassNameGlobber(
            FuzzgateClasses.packagesOf(classes.compiledHere), Collections.emptyList()));
    CoverageBuilder coverage = CoverageRecorder.INSTANCE.analyzeCoverage(raisedCounters());
    List<String> lines = new ArrayList<>();
    for (IClassCoverage one : coverage.getClasses())
      if (classes.compiledHere.contains(one.getName()) && one.getSourceFileName() != null)
        addLcov(one, lines);
    Files.write(file, lines);
  }

  private static void addLcov(IClassCoverage one, List<String> lines) {
    String owner = one.getName().substring(one.getName().lastIndexOf('/') + 1);
    lines.add("SF:" + one.getName().replaceAll("[^/]*$", "") + one.getSourceFileName());
    for (IMethodCoverage method : one.getMethods()) {
      if (method.getFirstLine() < 1) continue;
      String name = owner + "." + method.getName();
      lines.add("FN:" + method.getFirstLine() + "," + method.getLastLine() + "," + name);
      lines.add("FNDA:" + method.getMethodCounter().getCoveredCount() + "," + name);
    }
    for (int line = Math.max(1, one.getFirstLine()); line <= one.getLastLine(); line++) {
      ICounter instructions = one.getLine(line).getInstructionCounter();
      ICounter branches = one.getLine(line).getBranchCounter();
      if (instructions.getTotalCount() > 0)
        lines.add("DA:" + line + "," + instructions.getCoveredCount());
      for (int i = 0; i < branches.getTotalCount(); i++)
        lines.add("BRDA:" + line + ",0," + i + "," + (i < branches.getCoveredCount() ? 1 : 0));
    }
  }
}
