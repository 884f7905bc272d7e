#!/usr/bin/env bash
# Usage: balls_cli.sh WEFT_BALLS GALTON_SCENE. Checks the command line as another program would use it.
set -euxo pipefail
balls=$1
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

hash_of() {
    "$balls" --headless --balls 20000 --frames 100 "$@" | tail -n 1 |
        sed -En 's/^balls=20000 frames=100 ms_per_frame=[0-9.]+ hash=([0-9a-f]+)$/\1/p'
}
serial=$(hash_of --threads 1)
[ -n "$serial" ]
[ "$(hash_of --threads 2)" = "$serial" ]
[ "$(hash_of --threads 8)" = "$serial" ]
[ "$(hash_of --seed 2)" != "$serial" ]

heap() {
    "$balls" --headless --collide --balls 1500 --fixed 5 --radius 4 --frames 40 "$@" | sed -n 's/.* hash=//p'
}
[ -n "$(heap --threads 1)" ]
[ "$(heap --threads 1)" = "$(heap --threads 8)" ]

mixed() {
    "$balls" --headless --fixed 5 --dividing 50 --transient 500 --cap 800 --frames 400 "$@" |
        tail -n 1 | sed 's/ms_per_frame=[0-9.]* //'
}
[ "$(mixed --threads 1)" = "$(mixed --threads 8 --trace trace.json --graph graph.dot)" ]
mixed | grep -q '^balls=800 '
python3 -m json.tool trace.json | grep '"name": "divide"' >/dev/null
dot -Tsvg graph.dot | grep 'fused run' >/dev/null
"$balls" --headless --draw --overlay --frames 2 --screenshot overlay.bmp
"$balls" --headless --frames 2 --screenshot bare.bmp
if cmp -s overlay.bmp bare.bmp; then exit 1; fi

# A saved scene goes on as the game would have.
"$balls" --headless --scene "$2" --frames 20 --save-scene half.json
"$balls" --headless --scene half.json --frames 20 --save-scene resumed.json
"$balls" --headless --scene "$2" --frames 40 --save-scene whole.json
cmp resumed.json whole.json
if cmp -s half.json whole.json; then exit 1; fi
echo '{"entities": [{"components": {"position": {"x": 5, "y": 50}}}]}' >bare.json
"$balls" --headless --scene bare.json --frames 9 --save-scene bare.json | grep '^balls=1 '
grep '"speed": {"x": [-0-9.]*, "y": [-1-9]' bare.json
for mistake in '"postion": {}|did you mean "position"' '"position": {"x": 1e30}|position' '"setup": {"radius": 0}|radius'; do
    echo "{\"entities\": [{\"components\": {${mistake%|*}}}]}" >bad.json
    if "$balls" --headless --scene bad.json 2>errors; then exit 1; fi
    grep "bad.json.*${mistake#*|}" errors
done

env -u DISPLAY -u WAYLAND_DISPLAY SDL_VIDEODRIVER=dummy "$balls" >out
grep -q 'no display' out
[ "$(head -c 2 weft-balls.bmp)" = BM ]

for bad in '--balls -1' '--frames 1.5' '--threads 0' '--radius nan' '--screenshot none/a.bmp' \
    '--trace none/a.json'; do
    # shellcheck disable=SC2086
    if "$balls" --headless $bad 2>errors; then exit 1; fi
    grep -qF -- "${bad#* }" errors
done
