"""Jazzer's harnesses in Java and Kotlin, built by Maven and by Gradle."""

from conftest import ROOT
from projects import lay_out, mend

GRADLE = ROOT / ".tools/gradle/bin/gradle"
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>demo</groupId><artifactId>demo</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.yaml</groupId><artifactId>snakeyaml</artifactId><version>1.30</version>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId><artifactId>jazzer-junit</artifactId>
      <version>0.30.0</version><scope>test</scope>
    </dependency>
  </dependencies>
</project>
"""
YAML_TEST = """package demo;
import com.code_intelligence.jazzer.junit.FuzzTest;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;
class YamlTest {
  @FuzzTest(maxExecutions = 1)
  void composes(byte[] data) {
    try {
      new Yaml().compose(new java.io.StringReader(new String(data)));
    } catch (YAMLException refused) {}
  }
}
"""
MAVEN_FILES = {"pom.xml": POM, "src/test/java/demo/YamlTest.java": YAML_TEST}


def untracked(project):
    """Without fuzzgate's configuration, and the inputs that the test has written."""
    paths = project.git("ls-files", "--others", "--exclude-standard").split()
    return [path for path in paths if not path.startswith(("fuzz", "probed"))]


def test_a_published_java_package_from_init_to_a_green_replay(project):
    """SnakeYAML 1.30 lets a NumberFormatException out for a version number with too many digits."""
    lay_out(project, MAVEN_FILES)
    project.commit()
    assert project("init", "--json").json["targets"] == [{"name": "composes", "kind": "java"}]
    seed = project.seed("%YAML 1.99999999999\n---\na: 1\n", target="composes")
    finding = project("replay", "--json", code=1).finding
    assert (finding["class"], finding["kind"]) == ("abort", "NumberFormatException")
    assert finding["frames"][0]["function"] == "ScannerImpl.scanYamlDirectiveNumber"
    assert (finding["frames"][-1]["file"], finding["frames"][-1]["line"]) == (
        "src/test/java/demo/YamlTest.java",
        9,
    )
    bundle = project("findings", "bundle", finding["id"], "--json").json["path"]
    reproduced = project.shell(f"{bundle}/reproduce.sh .")
    assert reproduced.returncode == 1, reproduced.stderr
    assert "NumberFormatException" in reproduced.stderr

    project("findings", "promote", finding["id"])
    seed.unlink()
    promoted = f"src/test/resources/demo/YamlTestInputs/composes/finding-{finding['id']}"
    assert untracked(project) == [promoted]
    mend(project, ("pom.xml", "1.30", "2.2"))
    assert project("replay", "--json").target("composes")["seeds"] == 1
    assert [one["status"] for one in project.listed()] == ["fixed"]
    assert project.processes() == []


LIBRARY = """package demo;
public class Pattern {
  public static boolean finds(String text) {
    if (text.startsWith("re:"))
      return java.util.regex.Pattern.compile(text.substring(3)).matcher("abc").find();
    return false;
  }
}
"""
HARNESS = """package demo;
public class %s {
  public static void fuzzerTestOneInput(byte[] data) {
    try {
      %s
    } catch (java.util.regex.PatternSyntaxException refused) {}
  }
}
"""
SLOW_AT_FIRST = """if (System.setProperty("warm", "") == null)
        for (long end = System.nanoTime() + 2_500_000_000L; System.nanoTime() < end;) {}
"""
GRADLE_FILES = {
    "settings.gradle": "include 'library', 'checks'\n",
    "library/build.gradle": "plugins { id 'java-library' }\n",
    "library/src/main/java/demo/Pattern.java": LIBRARY,
    "checks/build.gradle": "plugins { id 'java' }\nrepositories { mavenCentral() }\n"
    "dependencies { testImplementation project(':library') }\n",
    "checks/src/test/java/demo/Finds.java": HARNESS % ("Finds", "Pattern.finds(new String(data));"),
    "checks/src/test/java/demo/Idle.java": HARNESS
    % ("Idle", SLOW_AT_FIRST + "if (data.length > 2) data[0] = data[1];"),
}


def test_a_gradle_project_that_names_no_jazzer(project):
    lay_out(project, GRADLE_FILES)
    project.commit()
    assert [one["name"] for one in project("init", "--json").json["targets"]] == ["Finds", "Idle"]
    # Without the optimising compiler, Gradle starts in half the time.
    keys = {"toolchain": str(GRADLE), "env": {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}}
    project.configure(
        targets={
            name: {"java": f"checks/src/test/java/demo/{name}.java", **keys}
            for name in ("Finds", "Idle")
        }
    )
    finding = project.probe("re:abcdefghijklmnop(", target="Finds", code=1).finding
    top = finding["frames"][0]
    assert (finding["class"], finding["kind"]) == ("check", "Regular Expression Injection")
    assert (top["function"], top["file"], top["line"]) == (
        "Pattern.finds",
        "library/src/main/java/demo/Pattern.java",
        5,
    )

    idle = project.run("Idle", "--runs", 2000, time=200, code=3).target("Idle")
    assert idle["reason"] == "inputs ran only the harness, and nothing in demo.Pattern"
    assert (idle["crashes"], idle["executions"]) == (0, 2000)

    project.seed("plain", target="Finds")
    files = project("coverage", "--json", "Finds").json["files"]
    [entry] = [one for one in files if one["path"] == top["file"]]
    assert (entry["reached"], entry["functions"]["covered"]) == ("4,6", 1)
    assert untracked(project) == []
