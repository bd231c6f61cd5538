; Installs for one user, so it needs no administrator.
; installer.py defines VERSION, APP, ICON, REMOVALS and OUTPUT.

; Wine without its 32-bit half runs only a 64-bit installer, but NSIS for Windows can make only a 32-bit one.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode
!else
    Target x86-unicode
!endif
SetCompressor /SOLID lzma

!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES "Software\Classes"
!define DOCUMENT "nnviz.document"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\nnviz"

Name "nnviz"
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
BrandingText "nnviz ${VERSION}"
; Not $LOCALAPPDATA\nnviz, which holds the user's settings and recent work.
InstallDir "$LOCALAPPDATA\Programs\nnviz"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"

VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "nnviz"
VIAddVersionKey "FileDescription" "nnviz installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" "The nnviz project"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "This installs nnviz ${VERSION} for you alone, and adds it to the Start menu.\
    $\n$\nIt replaces any earlier version, and keeps your work."
!define MUI_FINISHPAGE_RUN "$INSTDIR\nnviz.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes nnviz. Your files, recent work and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program's files cannot be removed, so carrying on would leave half of an app.
!macro WaitUntilClosed PROGRAM
    ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "nnviz is running. Close it first." /SD IDCANCEL IDCANCEL`
            Abort "nnviz is running."
        ${EndIf}
    ${Loop}
!macroend

!macro AnnounceFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section Install
    !insertmacro WaitUntilClosed nnviz.exe
    !insertmacro WaitUntilClosed nnviz-cli.exe
    ; An earlier version's libraries must not mix with these. With _?= its uninstaller can be waited for.
    ${If} ${FileExists} "$INSTDIR\uninstall-nnviz.exe"
        ExecWait '"$INSTDIR\uninstall-nnviz.exe" /S _?=$INSTDIR'
    ${EndIf}

    SetOutPath "$INSTDIR"
    File /r "${APP}\*"
    WriteUninstaller "$INSTDIR\uninstall-nnviz.exe"

    SetOutPath "$DOCUMENTS" ; the folder that the shortcut and the last page start nnviz in
    CreateShortcut "$SMPROGRAMS\nnviz.lnk" "$INSTDIR\nnviz.exe"

    WriteRegStr HKCU "${CLASSES}\.nnviz" "" "${DOCUMENT}"
    WriteRegStr HKCU "${CLASSES}\${DOCUMENT}" "" "nnviz run or lesson"
    WriteRegStr HKCU "${CLASSES}\${DOCUMENT}\DefaultIcon" "" "$INSTDIR\nnviz.exe,0"
    WriteRegStr HKCU "${CLASSES}\${DOCUMENT}\shell\open\command" "" '"$INSTDIR\nnviz.exe" "%1"'
    !insertmacro AnnounceFileTypes

    WriteRegStr HKCU "${LISTING}" "DisplayName" "nnviz"
    WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${LISTING}" "DisplayIcon" "$INSTDIR\nnviz.exe,0"
    WriteRegStr HKCU "${LISTING}" "Publisher" "The nnviz project"
    WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall-nnviz.exe"'
    WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall-nnviz.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
    WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" $0
SectionEnd

Section Uninstall
    !insertmacro WaitUntilClosed nnviz.exe
    !insertmacro WaitUntilClosed nnviz-cli.exe
    ; Each file goes by name, so that anything which the user saved among them stays.
    !include /CHARSET=UTF8 "${REMOVALS}"
    Delete "$INSTDIR\uninstall-nnviz.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\nnviz.lnk"

    ReadRegStr $0 HKCU "${CLASSES}\.nnviz" ""
    ${If} $0 == "${DOCUMENT}" ; another program may have taken it since
        DeleteRegKey HKCU "${CLASSES}\.nnviz"
    ${EndIf}
    DeleteRegKey HKCU "${CLASSES}\${DOCUMENT}"
    !insertmacro AnnounceFileTypes
    DeleteRegKey HKCU "${LISTING}"
SectionEnd
