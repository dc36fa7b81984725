module example.invalid/stored

go 1.18
