# Runs a project's own build in bash, without instrumentation, and logs each compile, archive and
# link. The lines before these set `system`, `folder`, `scope`, `options`, `harnesses`,
# `programs`, `plain_cc`, `plain_cflags` and `plain_ldflags`.
# shellcheck shell=bash disable=SC2154
set +x
copy=$(pwd -P)
made=$copy/_generated
tools=$WORK/tools
log=$OUT/commands
jobs=$(nproc)
mkdir -p "$tools"
if "$plain_cc" --version | grep -q clang; then
    export CC=$tools/clang CXX=$tools/clang++
    plain_cxx=$plain_cc mode=--driver-mode=g++
else
    export CC=$tools/gcc CXX=$tools/g++
    name=${plain_cc##*/} mode=
    plain_cxx=${plain_cc%/*}/$(sed 's/gcc/g++/; s/^cc$/c++/' <<<"$name")
fi

# A fuzzer that the build links gets this in the place of an engine, and does nothing if it is run.
printf '%s\n' '__attribute__((weak)) int main(void) { return 0; }' \
    '__attribute__((weak)) unsigned long LLVMFuzzerMutate(void) { return 0; }' >"$tools/idle.c"
"$plain_cc" -fPIC -c "$tools/idle.c" -o "$tools/idle.o"

# The log's folder is made after configuring, whose tests need the compiler as strict as it is.
{
    printf '#!/bin/sh\nPATH=%s\n' "'${PATH//\'/\'\\\'\'}'"
    printf '%s=%q\n' cc "$plain_cc" cxx "$plain_cxx" mode "$mode" log "$log" idle "$tools/idle.o"
    cat <<'END_OF_WRAPPER'
case ${0##*/} in
ar) tool=ar ;;
*++*) tool=c++ cc=$cxx ;;
*) tool=cc mode= ;;
esac
building= links=yes engine=
if [ -d "$log" ]; then
    printf '%s\0' $# $tool "$(pwd -P)" "$@" >>"$log/$$"
    for word; do
        case $word in *.c | *.cc | *.cpp | *.cxx | *.c++ | *.C) building=yes ;; esac
    done
fi
[ $tool != ar ] || exec ar "$@"
for word; do
    shift
    case $word in
    -fsanitize=*fuzzer-no-link*) continue ;;
    -fsanitize=*fuzzer* | -lFuzzingEngine | -lFuzzer) engine=yes && continue ;;
    -fsanitize* | -fno-sanitize* | -flto* | -static-lib*san) continue ;;
    -Werror* | -pedantic-errors) [ -z "$building" ] || continue ;;
    -c | -E | -S | -M | -MM | -fsyntax-only) links= ;;
    esac
    set -- "$@" "$word"
done
[ "$links$engine" != yesyes ] || set -- "$@" -x none "$idle"
[ -z "$building" ] || set -- "$@" -O0 -g0 -w -Wno-error=implicit-function-declaration \
    -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-pointer-types \
    -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -Wp,-UNDEBUG
exec "$cc" $mode "$@"
END_OF_WRAPPER
} >"$tools/cc"
chmod +x "$tools/cc"

# A Makefile may name its compiler, with a version or a platform, and take no notice of $CC.
for name in c++ ar {,"$(uname -m)"-linux-gnu-}{gcc,g++} clang clang++ \
    $(cat "$folder"/{GNUmakefile,[Mm]akefile,*.mk} 2>/dev/null | grep -oE '\b(gcc|g\+\+|clang|clang\+\+)-[0-9.]+'); do
    ln -sf cc "$tools/$name"
done
# A compiler cache would answer without calling the wrapper.
export PATH=$tools:$PATH AR=$tools/ar LIB_FUZZING_ENGINE=-fsanitize=fuzzer CCACHE_DISABLE=1 \
    SCCACHE_RECACHE=1 LC_MESSAGES=C
# Where these are set, a Makefile's `?=` and configure leave out the project's own defaults.
unset CFLAGS CXXFLAGS LDFLAGS
[ -z "$plain_cflags" ] || export CFLAGS=$plain_cflags CXXFLAGS=$plain_cflags
[ -z "$plain_ldflags" ] || export LDFLAGS=$plain_ldflags

# Runs a step that may fail in parts which no harness needs.
build() {
    command -v "$1" >/dev/null || "$1"
    mkdir -p "$log"
    "$@" >"$WORK/output" 2>&1 || cat "$WORK/output" >>"$OUT/failure"
}

# The end of the top CMakeLists.txt adds two targets. fuzzgate-wanted builds the programs that hold
# a harness, the plugins and, unless each harness has a program, the libraries. fuzzgate-probe is
# never built: the file API tells with which flags a program that uses those libraries would be.
write_cmake_targets() {
    cat <<'END_OF_CMAKE'
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.19)
function(_fuzzgate_list_targets folder result)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _fuzzgate_list_targets("${child}" more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} "${targets}" PARENT_SCOPE)
endfunction()
function(_fuzzgate_add_targets)
  set(unbuilt ${FUZZGATE_HARNESSES})
  set(wanted "")
  set(libraries "")
  set(compiled "")
  _fuzzgate_list_targets("${CMAKE_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(folder ${target} SOURCE_DIR)
    file(RELATIVE_PATH place "${CMAKE_SOURCE_DIR}" "${folder}/${target}")
    string(TOLOWER "${place}" place)
    if(type STREQUAL "EXECUTABLE")
      get_target_property(sources ${target} SOURCES)
      get_target_property(name ${target} OUTPUT_NAME)
      if(place MATCHES "fuzz" OR target IN_LIST FUZZGATE_PROGRAMS OR name IN_LIST FUZZGATE_PROGRAMS)
        list(APPEND wanted ${target})
      endif()
      foreach(source IN LISTS sources)
        get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
        if(source IN_LIST FUZZGATE_HARNESSES)
          list(APPEND wanted ${target})
          list(REMOVE_ITEM unbuilt "${source}")
        endif()
      endforeach()
    elseif(place MATCHES
           "(^|[/_-])(g?tests?|testing|gmock|examples?|bench[a-z]*|demos?|samples?|docs?)([/_-]|$)")
      continue()
    elseif(type STREQUAL "MODULE_LIBRARY")
      list(APPEND wanted ${target})
    elseif(type MATCHES "_LIBRARY$")
      list(APPEND libraries ${target})
      if(NOT type STREQUAL "INTERFACE_LIBRARY")
        list(APPEND compiled ${target})
      endif()
    endif()
  endforeach()
  if(unbuilt)
    list(APPEND wanted ${compiled})
  endif()
  add_custom_target(fuzzgate-wanted)
  if(wanted)
    add_dependencies(fuzzgate-wanted ${wanted})
  endif()
  set(sources "")
  foreach(pair "C;c" "CXX;cc")
    list(GET pair 0 language)
    list(GET pair 1 ending)
    if(CMAKE_${language}_COMPILER_LOADED)
      file(WRITE "${CMAKE_BINARY_DIR}/CMakeFiles/probe.${ending}" "")
      list(APPEND sources "${CMAKE_BINARY_DIR}/CMakeFiles/probe.${ending}")
    endif()
  endforeach()
  if(sources)
    add_executable(fuzzgate-probe EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(fuzzgate-probe PRIVATE ${libraries})
  endif()
endfunction()
cmake_policy(POP)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _fuzzgate_add_targets)
END_OF_CMAKE
}

with_cmake() {
    local goal=all narrow=()
    if [ "$scope" = needed ]; then
        write_cmake_targets >"$WORK/targets.cmake"
        goal=fuzzgate-wanted
        narrow=(-DCMAKE_PROJECT_INCLUDE="$WORK/targets.cmake"
            -DFUZZGATE_HARNESSES="$(IFS=';' && echo "${harnesses[*]/#/$copy/}")"
            -DFUZZGATE_PROGRAMS="$(IFS=';' && echo "${programs[*]}")")
    fi
    # A fuzzing option may insist on seeing a sanitizer among the flags. The wrapper drops it.
    case ${options[*],,} in
    *fuzz*) export CFLAGS="${CFLAGS-} -fsanitize=fuzzer-no-link" CXXFLAGS="${CXXFLAGS-} -fsanitize=fuzzer-no-link" ;;
    esac
    mkdir -p "$made/.cmake/api/v1/query"
    : >"$made/.cmake/api/v1/query/codemodel-v2"
    cmake -S "$folder" -B "$made" -G 'Unix Makefiles' -Wno-dev --no-warn-unused-cli \
        -DCMAKE_AR="$AR" -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
        "${narrow[@]}" "${options[@]}"
    run_make "$made" "$goal"
}

# Prints the files that fuzzgate-wanted would stand for, from Meson's list of targets.
list_meson_goals() {
    python3 - "$made" "${harnesses[@]/#/$copy/}" "${programs[@]}" <<'END_OF_PYTHON'
import json, os, re, sys
made, asked = sys.argv[1], set(sys.argv[2:])
unbuilt = {path for path in asked if path.startswith("/")}
wanted, libraries, others = [], [], []
aside = re.compile(r"(^|[/_-])(g?tests?|testing|examples?|bench[a-z]*|demos?|samples?|docs?)([/_.-]|$)")
with open(made + "/meson-info/intro-targets.json", encoding="utf-8") as listing:
    targets = json.load(listing)
for target in targets:
    files = [os.path.relpath(path, made) for path in target["filename"]]
    sources = {os.path.normpath(path) for part in target["target_sources"] for path in part.get("sources", [])}
    if target["type"] == "executable":
        is_wanted = sources & asked or target["name"] in asked or "fuzz" in files[0]
        (wanted if is_wanted else others).extend(files)
        unbuilt -= sources
    elif target["type"].endswith("library") and not target["subproject"] and not aside.search(files[0]):
        libraries += files
    elif target["type"] == "shared module" and not aside.search(files[0]):
        wanted += files
    elif target["type"] == "custom":
        wanted += [path for path in files if path.endswith((".h", ".hh", ".hpp"))]
print("\n".join(wanted + ((libraries or others) if unbuilt else [])))
END_OF_PYTHON
}

with_meson() {
    local goals=(all)
    meson setup -Db_ndebug=false -Db_pch=false -Db_lto=false -Dunity=off "${options[@]}" "$made" "$folder"
    [ "$scope" != needed ] || mapfile -t goals < <(list_meson_goals | grep .)
    build ninja -C "$made" -d keeprsp -k 0 "${goals[@]}"
}

# A second, serial run gets past rules that lack a dependency, and prints only what still fails.
# It must not take the half-written file of a failed rule for up to date.
run_make() {
    mkdir -p "$log"
    set -- make -k --eval=.DELETE_ON_ERROR: -C "$@"
    "$@" -j"$jobs" >/dev/null 2>&1 || build "$@"
}

# Prints the files that the Makefile in $1 makes of the harnesses, and the programs. Phony goals
# are left out, because one named `fuzz` often starts a fuzzer.
list_make_goals() {
    { make -C "$1" -pq "${settings[@]}" : 2>/dev/null || true; } |
        awk -v libraries="$OUT/libraries" -v names="${harnesses[*]##*/} ${programs[*]}" '
        function name(path) { sub(/.*\//, "", path); return path }
        function stem(path) { path = name(path); sub(/\.(c|cc|cpp|cxx|C|o|lo)$/, "", path); return path }
        BEGIN { for (i = split(names, list); i; i--) asked[stem(list[i])] }
        /^[A-Za-z_]*(LIBS|LDADD|LDFLAGS) [:+]?= / { print >>libraries }
        /^\.PHONY:/ { for (i = 2; i <= NF; i++) phony[$i] }
        /^[^#\t %][^ %]*:( [^=%]*)?$/ && last != "# Not a target:" {
            goal = substr($1, 1, length($1) - 1)
            if (name(goal) in asked) goals[goal]
            for (i = 2; i <= NF; i++) {
                own = part = stem($i)
                sub(/^[^-]*-/, "", own)
                if (name($i) in asked) goals[$i]
                else if ((part in asked || own in asked) && goal ~ /fuzz/) goals[goal]
            }
        }
        { last = $0 }
        END { for (goal in goals) if (!(goal in phony)) print goal }' | sort
}

# Makes the default goal, and then what that or the Makefile nearest to a harness knows of them.
make_goals() {
    local near goals places=("$folder")
    run_make "$folder" "${settings[@]}" "$@"
    for near in "${harnesses[@]/#/./}"; do
        while near=${near%/*} && [ "$near" != . ]; do
            [ ! -e "$near/Makefile" ] || { places+=("${near#./}") && break; }
        done
    done
    while read -r near; do
        mapfile -t goals < <(list_make_goals "$near")
        [ ${#goals[@]} -eq 0 ] || run_make "$near" "${settings[@]}" "${goals[@]}"
    done < <(printf '%s\n' "${places[@]}" | sort -u)
}

with_make() {
    local settings=() goals=() word
    # A compiler with an absolute path would get past the wrapper. The user's own setting wins.
    mapfile -t settings < <(cat "$folder"/{GNUmakefile,[Mm]akefile} 2>/dev/null |
        sed -nE 's#^(CC|CXX)[ :]*= */[^ ]*/(g?cc|[gc]\+\+|clang(\+\+)?)(-[0-9.]+)?( |$)#\1=\2\5#p')
    for word in "${options[@]}"; do
        case $word in *=*) settings+=("$word") ;; *) goals+=("$word") ;; esac
    done
    # What an earlier build has left in the tree may look up to date.
    [ "$scope" = needed ] || goals+=(--always-make all)
    make_goals "${goals[@]}"
}

with_configure() {
    # The times of a checkout's files say nothing about which were generated from which.
    local settings=(ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:) once=() shell=()
    ! grep -q 'ltmain\.sh' "$folder/configure" || once=(--disable-static)
    [ -x "$folder/configure" ] || shell=(sh)
    (cd "$folder" && "${shell[@]}" ./configure "${once[@]}" "${options[@]}")
    make_goals
}

# A project's own script may prepare files that autoreconf needs, but may also fetch or configure.
with_autoreconf() {
    (
        cd "$folder" || exit
        mkdir -p m4
        autoreconf -fi && exit
        status=$?
        for script in autogen.sh bootstrap bootstrap.sh buildconf; do
            [ $status -eq 127 ] || [ ! -f $script ] || NOCONFIGURE=1 exec bash $script
        done
        exit $status
    )
    with_configure
}

"with_$system"
