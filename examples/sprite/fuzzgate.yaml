version: 1
time: 20s
targets:
  sprite:
    title: the sprite file reader
    sources: [fuzz/sprite.c, src/*.c]
    cflags: [-Isrc]
