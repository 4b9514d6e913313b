@echo off
rem Builds dist\myhub.exe. GOARCH chooses the processor; VERSION overrides git.
setlocal
cd /d "%~dp0"

if not defined VERSION for /f "delims=" %%v in ('git describe --tags --always --dirty 2^>nul') do set "VERSION=%%v"
if not defined VERSION set "VERSION=dev"
set "CGO_ENABLED=0"
set "GOOS=windows"
go build -trimpath -ldflags "-X main.version=%VERSION%" -o dist\myhub.exe .\cmd\myhub || exit /b 1
echo Built dist\myhub.exe %VERSION%
