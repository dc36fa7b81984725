package com.code_intelligence.jazzer.driver;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Whose classes are on the class path. Those in folders were compiled from the project, and those
 * in jars are its dependencies. Names have slashes.
 */
final class FuzzgateClasses {
  private static final Pattern TEST_FOLDER =
      Pattern.compile(".*/(test-classes|classes/.*/(?!main$)[^/]+|harness-classes)");
  private static final Pattern HARNESS_NAME =
      Pattern.compile("(Fuzz(er|ing)?s?|Harness)(?![a-z])[^/]*$");
  private static final Pattern TOOL_NAME =
      Pattern.compile(
          "^(META-INF|com/code_intelligence|jaz|javax?|kotlin|net/bytebuddy"
              + "|org/(junit|opentest4j|apiguardian|hamcrest|assertj|mockito|jetbrains))/");

  final String harness = System.getProperty("fuzzgate.harness").replace('.', '/');
  final Set<String> compiledHere = new HashSet<>();
  final TreeSet<String> project = new TreeSet<>(); /* those of them that are no tests */

  private final String[] path = System.getProperty("java.class.path").split(File.pathSeparator);

  FuzzgateClasses() throws IOException {
    for (String entry : path) if (new File(entry).isDirectory()) addFolder(Paths.get(entry));
  }

  private static Stream<String> classesAmong(Stream<String> files) {
    return files
        .filter(name -> name.endsWith(".class") && !name.endsWith("-info.class"))
        .map(name -> name.substring(0, name.length() - ".class".length()));
  }

  private void addFolder(Path folder) throws IOException {
    boolean hasTests = TEST_FOLDER.matcher(folder.toString()).matches();
    try (Stream<Path> files = Files.walk(folder)) {
      classesAmong(files.map(file -> folder.relativize(file).toString()))
          .forEach(
              name -> {
                compiledHere.add(name);
                boolean isHarness = (name + "$").startsWith(harness + "$");
                if (!hasTests && !isHarness && !HARNESS_NAME.matcher(name).find())
                  project.add(name);
              });
    }
  }

  /** A project with no code but its harnesses tests its dependencies. */
  boolean isUnderTest(String name) {
    if (!project.isEmpty()) return project.contains(name);
    return !compiledHere.contains(name) && !TOOL_NAME.matcher(name).find();
  }

  /** Jazzer's patterns for the packages of these classes. */
  static List<String> packagesOf(Collection<String> names) {
    Set<String> packages = new TreeSet<>();
    for (String name : names)
      packages.add(name.substring(0, name.lastIndexOf('/') + 1).replace('/', '.') + "*");
    return new ArrayList<>(packages);
  }

  /** For a @FuzzTest, Jazzer by default instruments only what was compiled here. */
  void instrumentDependenciesUnderTest() throws IOException {
    if (!project.isEmpty()
        || System.getenv("JAZZER_INSTRUMENT") != null
        || System.getProperty("jazzer.instrument") != null) return;
    Set<String> names = new HashSet<>(compiledHere);
    for (String entry : path)
      if (entry.endsWith(".jar"))
        try (ZipFile jar = new ZipFile(entry)) {
          classesAmong(jar.stream().map(ZipEntry::getName))
              .filter(name -> name.contains("/") && isUnderTest(name))
              .forEach(names::add);
        }
    System.setProperty("jazzer.instrument", String.join(",", packagesOf(names)));
  }
}
