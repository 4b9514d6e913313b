@echo off
rem Builds dist\myhub.exe. GOARCH chooses the processor; VERSION overrides the git tag or commit.
setlocal
cd /d "%~dp0"

set "CGO_ENABLED=0"
set "GOOS=windows"
go build -trimpath -ldflags "-s -w -X main.version=%VERSION%" -o dist\myhub.exe .\cmd\myhub || exit /b 1
echo Built dist\myhub.exe
