#!/bin/bash
# Builds and runs a Jazzer harness, for fuzzgate and for a bundle's reproduce.sh. Start it in the
# project's root. It builds in place, so give it a copy of the project for that.
#
#   jazzer.sh build OUT SOURCE CLASS [AGENT_SOURCES]
#   jazzer.sh run OUT SOURCE CLASS [-JFLAG_OF_THE_JVM | ARGUMENT_OF_JAZZER]...
#
# BUILD_TOOL names the program of Maven or Gradle. DOWNLOADS is a folder that keeps fetched jars.
set -euo pipefail

jazzer_version=0.30.0 # for a project that names none
dependency_plugin=org.apache.maven.plugins:maven-dependency-plugin:3.8.1

action=$1 out=$2 source=$3 class=$4
shift 4
root=$PWD downloads=${DOWNLOADS:-$out/jars}
jdk=${JAVA_HOME:+$JAVA_HOME/bin/}

fail() {
    echo "error: $*" >&2
    exit 1
}

# FOLDER NAME...: the nearest folder from there up to the root that has one of the files.
nearest() {
    local folder=$1 name
    shift
    while :; do
        for name; do
            [ ! -e "$folder/$name" ] || { echo "$folder" && return; }
        done
        [ "$folder" != . ] || return 0
        folder=$(dirname "$folder")
    done
}

gradle_files=(build.gradle build.gradle.kts settings.gradle settings.gradle.kts)
module=$(nearest "$(dirname "$source")" pom.xml "${gradle_files[@]}")

# The folder whose pom.xml has the module among its modules, directly or through others.
maven_top() {
    local top=$module above=$module listed
    while [ "$above" != . ] && above=$(nearest "$(dirname "$above")" pom.xml) && [ -n "$above" ]; do
        listed=$(realpath --relative-to="$above" "$top")
        if grep -qF -e ">$listed<" -e ">$listed/<" -e ">./$listed<" -e ">$listed/pom.xml<" \
            "$above/pom.xml"; then
            top=$above
        fi
    done
    echo "$top"
}

# Sets `system`, `top` and `tool`. A wrapper that cannot download its tool is passed over.
choose_tool() {
    local program=${BUILD_TOOL:-} wrapper
    if [ -e "$module/pom.xml" ] && [[ ${program##*/} != gradle* ]]; then
        system=mvn top=$(maven_top)
    else
        system=gradle top=$(nearest "$module" settings.gradle settings.gradle.kts)
        top=${top:-$module}
    fi
    tool=("${program:-$system}")
    wrapper=$(nearest "$top" "${system}w")
    if [ -z "$program" ] && [ -n "$wrapper" ] &&
        { ! command -v "$system" >/dev/null ||
            (cd "$wrapper" && bash "./${system}w" --version) >/dev/null 2>&1; }; then
        tool=(bash "$root/$wrapper/${system}w")
    fi
}

# Errors name the project's files, and not those of the copy.
run_tool() {
    local log status=0
    log=$(cd "$top" && "${tool[@]}" "$@" 2>&1 </dev/null) || status=$?
    log=${log//"file://$root/"/}
    [ $status -eq 0 ] || grep -av 'COMPILATION ERROR' <<<"${log//"$root/"/}" | sed 's/\x1b\[[0-9;]*m//g' >&2
    return $status
}

run_mvn() {
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" run_tool -B -q "$@"
}

# FILE: gets the class path of the module's tests. Checks of style and licences are skipped.
mvn_compile() {
    local only=()
    [ "$top" = "$module" ] || only=(-am -pl "$(realpath --relative-to="$top" "$module")")
    run_mvn "${only[@]}" -D{checkstyle,enforcer,jacoco,license,rat,spotless.check}.skip \
        -Dmaven.gitcommitid.skip -Dmaven.test.skip=false test-compile \
        "$dependency_plugin:build-classpath" -Dmdep.outputFile=target/fuzzgate.classpath
    {
        printf '%s\n' "$root/$module"/target/{test-classes,classes}
        tr : '\n' <"$module/target/fuzzgate.classpath"
    } >"$1"
}

# FOLDER ARTIFACT...
mvn_fetch() {
    local artifact
    for artifact in "${@:2}"; do
        run_mvn -N "$dependency_plugin:copy" "-Dartifact=$artifact" "-DoutputDirectory=$1"
    done
}

# A sibling project's jar is replaced by its folders of classes, which marks them as the project's.
gradle_script() {
    cat <<'GROOVY'
def asked = gradle.startParameter.projectProperties
gradle.projectsEvaluated {
    if (gradle.parent != null) return
    def top = gradle.rootProject
    def source = new File(asked.fuzzgateSource).toPath()
    def owner = top.allprojects.findAll { source.startsWith(it.projectDir.toPath()) }
        .max { it.projectDir.path.length() } ?: top
    def sets = { project -> project.extensions.findByName('sourceSets') ?: [] }
    def path
    if (asked.fuzzgateArtifacts) {
        if (owner.repositories.empty && !gradle.ext.has('settingsHaveRepositories'))
            owner.repositories.mavenCentral()
        def wanted = owner.configurations.detachedConfiguration(
            *asked.fuzzgateArtifacts.split(' ').collect { owner.dependencies.create(it) })
        wanted.transitive = false
        path = wanted
    } else {
        def set = sets(owner).find { it.allSource.srcDirs.any { source.startsWith(it.toPath()) } }
        def test = owner.tasks.findByName('jvmTest') ?: owner.tasks.findByName('test')
        if (set == null && test == null)
            throw new GradleException("error: $owner has no sources for the JVM")
        path = set != null ? set.runtimeClasspath : test.classpath
    }
    def folders = [:]
    top.allprojects.each { project ->
        def main = sets(project).find { it.name == 'main' }, jar = project.tasks.findByName('jar')
        if (main != null && jar instanceof Jar && jar.enabled)
            folders[jar.archiveFile.get().asFile] = main.output.files
    }
    owner.tasks.register('fuzzgateClassPath') {
        dependsOn path
        doLast {
            new File(asked.fuzzgateOut).text =
                path.files.collectMany { folders[it] ?: [it] }.join('\n') + '\n'
        }
    }
}
gradle.settingsEvaluated { settings ->
    if (!settings.dependencyResolutionManagement.repositories.empty)
        gradle.ext.settingsHaveRepositories = true
}
GROOVY
}

# FILE [FLAG]...
gradle_compile() {
    gradle_script >"$out/init.gradle"
    run_tool -q --no-daemon --console=plain --init-script "$out/init.gradle" \
        -Dorg.gradle.{configuration-cache,unsafe.isolated-projects,configureondemand}=false \
        -Pkotlin.compiler.execution.strategy=in-process "-PfuzzgateSource=$root/$source" \
        "-PfuzzgateOut=$1" "${@:2}" fuzzgateClassPath
}

gradle_fetch() {
    gradle_compile "$out/fetched" "-PfuzzgateArtifacts=${*:2}"
    xargs -d '\n' cp -t "$1" <"$out/fetched"
}

# NAME: the version of that jar on the class path.
version_of() {
    printf '%s\n' "${path[@]}" | sed -n "s|.*/$1-\([0-9][^/]*\)\.jar\$|\1|p" | sed -n 1p
}

# GROUP NAME VERSION: puts that jar first, unless the class path has it.
need() {
    [ "$(version_of "$2")" != "$3" ] || return 0
    [ -e "$downloads/$2-$3.jar" ] || missing+=("$1:$2:$3")
    path=("$downloads/$2-$3.jar" "${path[@]}")
}

fetch_missing() {
    local partial
    [ ${#missing[@]} -gt 0 ] || return 0
    partial=$(mktemp -d "$out/fetch-XXXXXX")
    "${system}_fetch" "$partial" "${missing[@]}"
    mv "$partial"/*.jar "$downloads"
}

# Projects leave the engines to their test runner, and all parts of JUnit need the same version.
add_engines() {
    local jazzer jupiter platform
    jazzer=$(version_of jazzer) jupiter=$(version_of junit-jupiter-api)
    jazzer=${jazzer:-$(version_of jazzer-api)}
    need com.code-intelligence jazzer "${jazzer:-$jazzer_version}"
    need com.code-intelligence jazzer-api "${jazzer:-$jazzer_version}"
    [ -n "$(version_of jazzer-junit)" ] && [ -n "$jupiter" ] || return 0
    platform=${jupiter/#5./1.}
    need org.junit.jupiter junit-jupiter-engine "$jupiter"
    need org.junit.jupiter junit-jupiter-params "$jupiter"
    need org.junit.platform junit-platform-commons "$platform"
    need org.junit.platform junit-platform-engine "$platform"
    need org.junit.platform junit-platform-launcher "$platform"
}

joined_path() {
    local IFS=:
    echo "${path[*]}"
}

compile_java() {
    "${jdk}javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -g -nowarn -proc:none -encoding UTF-8 \
        -cp "$(joined_path)" "$@"
}

# For a harness that lies outside the folders which the project's build compiles.
add_harness() {
    local entry classes=$out/$class/harness-classes file=${class//.//}
    for entry in "${path[@]}"; do
        [ ! -e "$entry/$file.class" ] || return 0
    done
    [[ $source == *.java ]] || fail "the build made no class $class of $source"
    mkdir -p "$classes"
    compile_java -d "$classes" -sourcepath "$root/${source%"${file%%\$*}.java"}" "$source"
    path=("$classes" "${path[@]}")
}

# SOURCES: one agent serves all harnesses that have the same Jazzer and the same JDK.
add_agent() {
    local name agent classes
    name=$({ cat "$1"/*.java && version_of jazzer && realpath "$(command -v "${jdk}javac")"; } | sha1sum)
    agent=$downloads/agent-${name%% *}.jar
    if [ ! -e "$agent" ]; then
        classes=$(mktemp -d "$out/agent-XXXXXX")
        compile_java -XDignore.symbol.file -d "$classes" "$1"/*.java 2>"$classes.log" ||
            fail "Jazzer $(version_of jazzer) is not supported; use $jazzer_version: $(cat "$classes.log")"
        printf '%s\n' 'Premain-Class: com.code_intelligence.jazzer.driver.FuzzgateAgent' \
            'Can-Retransform-Classes: true' 'Can-Redefine-Classes: true' >"$classes.manifest"
        "${jdk}jar" cfm "$classes.jar" "$classes.manifest" -C "$classes" .
        mv "$classes.jar" "$agent"
    fi
    ln -sf "$agent" "$out/$class.agent.jar"
}

# FILE: whether it lists a class path whose jars are all still there.
is_current() {
    local entry
    [ -s "$1" ] || return 1
    while IFS= read -r entry; do
        [[ $entry != *.jar ]] || [ -e "$entry" ] || return 1
    done <"$1"
}

build() {
    local listing missing=()
    [ -n "$module" ] || fail "no folder above $source has a pom.xml or a build.gradle"
    choose_tool
    # The harnesses of one set of sources share a build.
    listing=$out/$(sed -E 's|(src/[^/]+)/.*|\1|' <<<"$module $source" | sha1sum | cut -c-16).listing
    if ! is_current "$listing"; then
        "${system}_compile" "$listing.partial"
        grep . "$listing.partial" >"$listing"
    fi
    mapfile -t path <"$listing"
    mkdir -p "$downloads"
    add_engines
    fetch_missing
    add_harness
    [ $# -eq 0 ] || add_agent "$1"
    joined_path >"$out/$class.classpath"
}

# Tests run in their module's folder. JUnit's mode takes and writes files under its `basedir`.
run() {
    local word flags=() arguments=() temporary=${TMPDIR:-/tmp}
    for word; do
        case $word in
        -J*) flags+=("${word#-J}") ;;
        *) arguments+=("$word") ;;
        esac
    done
    cd "$module"
    exec "${jdk}java" -ea -XX:+IgnoreUnrecognizedVMOptions -XX:+CriticalJNINatives -XX:+UseSerialGC \
        -XX:-OmitStackTraceInFastThrow -XX:MaxJavaStackTraceDepth=400 -XX:-UsePerfData \
        -XX:-PrintWarnings -XX:+EnableDynamicAgentLoading -Djdk.attach.allowAttachSelf=true \
        "-Djava.io.tmpdir=$temporary" "-Djazzer.internal.basedir=$temporary" "${flags[@]}" \
        -cp "$(<"$out/$class.classpath")" com.code_intelligence.jazzer.Jazzer \
        "--target_class=$class" "--reproducer_path=$temporary" -max_total_time=0 -runs=-1 \
        "${arguments[@]}"
}

case $action in
build) build "$@" ;;
run) run "$@" ;;
*) fail "there is no action '$action'" ;;
esac
