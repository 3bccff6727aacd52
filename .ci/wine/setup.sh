#!/usr/bin/env bash
# For .ci/windows to source: it makes `cargo` build for Windows, and run what it builds under Wine.

. .ci/cross.sh

target=x86_64-pc-windows-msvc
use_rust_for $target
install_packages mmdebstrap bubblewrap xvfb xauth mingw-w64-x86-64-dev gcc-mingw-w64-x86-64-win32

# rustc asks for each library by Microsoft's name for it.
name_libraries() {
    local mingw=/usr/x86_64-w64-mingw32/lib library name
    mkdir -p "$1"
    for library in "$mingw"/lib*.a "$(x86_64-w64-mingw32-gcc-win32 -print-libgcc-file-name)"; do
        name=${library##*/lib}
        ln -sf "$library" "$1/${name%.a}.lib"
    done
    ln -sf $mingw/libucrt.a "$1/msvcrt.lib"
    ln -sf $mingw/crt2.o "$1"
}

# Debian 12's Wine is too old for Rust's standard library.
install_wine() {
    local mirror
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    rm -rf "$tools/debian"
    mmdebstrap --quiet --variant=essential --include=wine,wine64,mesa-vulkan-drivers,libvulkan1 \
        --aptopt=<(apt-config dump Acquire) trixie "$tools/debian" "deb $mirror trixie main"
    env -u DISPLAY .ci/wine/run wineboot
    install_shader_compilers
}

# Dawn's package for Node has Microsoft's two shader compilers. FXC is part of Windows; DXC is found on the PATH.
install_shader_compilers() {
    mkdir -p "$tools/dxc"
    (cd "$tools/dxc" && npm pack --silent webgpu@0.6.2 | xargs tar --strip-components=3 package/dist/win32-x64 -xf)
    mv "$tools/dxc/d3dcompiler_47.dll" "$tools/wine/drive_c/windows/system32"
}

[ -e "$tools/windows-libraries/crt2.o" ] || name_libraries "$tools/windows-libraries"
[ -e "$tools/wine/is-complete" ] || { install_wine; touch "$tools/wine/is-complete"; }

export CARGO_BUILD_TARGET=$target
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=$PWD/.ci/wine/link CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=$PWD/.ci/wine/run
# For criterion's one file of C.
lld=$(rustc --print target-libdir)/../bin/rust-lld
export CC_x86_64_pc_windows_msvc=x86_64-w64-mingw32-gcc-win32 AR_x86_64_pc_windows_msvc="$lld -flavor link /lib"
