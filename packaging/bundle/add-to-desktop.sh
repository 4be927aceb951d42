#!/bin/sh
# Put this copy of Model Builder in the applications menu, and let it open .mbproj files. --remove undoes that.
set -eu
bundle=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/modelbuilder.desktop
type=$data/mime/packages/modelbuilder.xml
icon=$data/icons/hicolor/scalable/apps/modelbuilder.svg

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$type" "$icon"
else
    mkdir -p "${entry%/*}" "${type%/*}" "${icon%/*}"
    # A desktop entry escapes once for its quotes and once more for the file, and gives % a meaning of its own.
    program=$(printf %s "$bundle/modelbuilder" | sed -e 's/[\\"`$]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
    grep -v '^Exec=' "$bundle/desktop/modelbuilder.desktop" >"$entry"
    printf 'Exec="%s" %%f\n' "$program" >>"$entry"
    cp "$bundle/desktop/modelbuilder.xml" "$type"
    cp "$bundle/desktop/icon.svg" "$icon"
fi
update-mime-database "$data/mime" 2>/dev/null || true
update-desktop-database "$data/applications" 2>/dev/null || true
