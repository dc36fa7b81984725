# Runs in bash before a project's own build. The folder above $SRC stands for a container's root.
root=${SRC%/src}
prefix=$root/usr/local
nproc=$(nproc)
mkdir -p "$prefix"/{bin,include,lib,share} "$root${root%/*}" "$root/tmp"

# `make install` writes below $root. The link keeps a prefix such as $WORK where it is.
ln -s "$root" "$root$root"
export DESTDIR=${DESTDIR-$root}
export PATH=$prefix/bin:$PATH
export C_INCLUDE_PATH=$prefix/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
export CPLUS_INCLUDE_PATH=$prefix/include${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
export LIBRARY_PATH=$root/lib:$prefix/lib${LIBRARY_PATH:+:$LIBRARY_PATH}
export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

# These commands would change the machine. Their stand-ins only list the packages in $root/asked.
stand_ins=("$prefix"/bin/{sudo,doas,apt,apt-get,aptitude,add-apt-repository,apt-key,yum,dnf,microdnf}
    "$prefix"/bin/{zypper,apk,pacman,snap,brew,conda,gem,cpan,cpanm,pip,pip3,pipx}
    "$prefix"/bin/{dpkg,rpm,ldconfig,update-alternatives})
tee "${stand_ins[@]}" >/dev/null <<'END_OF_STAND_IN'
#!/bin/sh
wanted= skip=
case ${0##*/} in
sudo | doas)
    while [ $# -gt 0 ]; do
        case $1 in
        -[ugC] | --user | --group) shift 2 ;;
        -*) shift ;;
        *) exec env "$@" ;;
        esac
    done
    ;;
ldconfig) case " $* " in *" -p "* | *" -n "* | *" -N "*) exec /sbin/ldconfig "$@" ;; esac ;;
dpkg | rpm)
    case ${1-} in
    --print-* | --compare-versions | --version | --eval | --list | --status | -[lLsSE] | -q*)
        exec "/usr/bin/${0##*/}" "$@"
        ;;
    -i* | -U* | --install) shift && printf '%s\n' "$@" >>"${0%/usr/local/bin/*}/asked" ;;
    esac
    ;;
update-alternatives) ;;
*)
    case ${0##*/} in cpan*) wanted=yes ;; esac
    for word; do
        case $skip$word in
        install | add | build-dep | -S*) wanted=yes ;;
        -o | -t | -i | --target | --prefix | --index-url) skip=next: ;;
        -* | next:*) skip= ;;
        *) [ -z "$wanted" ] || printf '%s\n' "$word" >>"${0%/usr/local/bin/*}/asked" ;;
        esac
    done
    ;;
esac
END_OF_STAND_IN
chmod +x "${stand_ins[@]}"

# Writes the command $1, which runs the program $2 if the machine has that, but not as `-m pip`.
provide() {
    local program
    program=$(command -v "$2") || return 0
    # The shim of a version manager such as pyenv searches PATH again, and would find this command.
    if [[ $program == */shims/python* ]]; then
        program=$("$program" -c 'import sys; print(sys.executable)' 2>/dev/null) || return 0
    fi
    printf '#!/bin/sh\n[ "${1-} ${2-}" != "-m pip" ] || exec %q "$@"\nexec %q "$@"\n' \
        "$prefix/bin/pip" "$program" >"$prefix/bin/$1"
    chmod +x "$prefix/bin/$1"
}
provide python python
provide python3 python3

# A filter, or with -i an editor, that moves a container's absolute paths below $root. The first
# rule runs twice, because two paths may share the separator between them.
relocate() {
    local start='((^|[[:space:]=:(])"?(-[IL])?)' end='([/[:space:]";:)]|$)'
    sed -E -e "s#$start(/(src|out|work|usr/local))$end#\\1$root\\4\\6#g" \
        -e "s#$start(/(src|out|work|usr/local))$end#\\1$root\\4\\6#g" \
        -e "s#/usr/lib/libFuzzingEngine\\.a#$LIB_FUZZING_ENGINE#g" \
        -e "s#$start/usr/bin/(sudo|apt|apt-get|pip3?)$end#\\1\\4\\5#g" "$@"
}
